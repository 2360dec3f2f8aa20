package checks

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// transport loads the token and the TLS material anew each time, so that rotation works. It uses no
// proxy, which would lead away from the allowed hosts.
func (p *Prober) transport(ctx context.Context, secretName string, spec *v1.TLS) (http.RoundTripper, error) {
	spec, field := cmp.Or(spec, &v1.TLS{}), "secretName"
	if secretName == "" {
		secretName, field = spec.SecretName, "tls.secretName"
	}
	var secret corev1.Secret
	if secretName != "" {
		if err := p.Secrets.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: secretName}, &secret); err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
	}
	token := strings.TrimSpace(string(secret.Data["token"]))
	// Under tls, a Secret such as a service account's is named for its TLS material alone.
	if field != "secretName" && len(secret.Data["ca.crt"])+len(secret.Data[corev1.TLSCertKey]) > 0 {
		token = ""
	}
	config, err := tlsConfig(spec, &secret)
	switch {
	case err != nil:
		return nil, err
	case secretName != "" && token == "" && config.RootCAs == nil && config.Certificates == nil:
		return nil, fmt.Errorf("%s: the Secret has none of token, ca.crt, tls.crt and tls.key", field)
	case strings.ContainsFunc(token, unicode.IsControl):
		return nil, fmt.Errorf("%s: the Secret's token is not one line of text", field)
	}
	var plain http.RoundTripper = &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	if token == "" {
		return plain, nil
	}
	return transport.NewBearerAuthRoundTripper(token, plain), nil
}

// tlsConfig has errors that name fields only: a parser's error may quote what it read, and a field
// may hold a key that was pasted in place of a variable's name.
func tlsConfig(spec *v1.TLS, secret *corev1.Secret) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	var errs []error
	load := func(field, variable, key string) []byte {
		if variable == "" {
			return secret.Data[key]
		}
		value := os.Getenv(variable)
		if value == "" {
			errs = append(errs, fmt.Errorf("tls.%s names an environment variable that the controller does not have", field))
		}
		return []byte(value)
	}
	ca, crt, key := load("rootCA", spec.RootCA, "ca.crt"), load("crt", spec.Certificate, corev1.TLSCertKey), load("key", spec.Key, corev1.TLSPrivateKeyKey)
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	if len(ca) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("tls: the root CA holds no PEM certificate")
		}
	}
	if len(crt)+len(key) > 0 {
		pair, err := tls.X509KeyPair(crt, key)
		if err != nil {
			return nil, errors.New("tls: the client certificate and key are not a matching PEM pair")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
