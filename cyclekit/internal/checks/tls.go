package checks

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// tlsConfig loads the material anew each time, so that rotation works. Its errors
// name fields only: a parser's error may quote what it read, and a field may hold
// a key that was pasted in place of a variable's name.
func (p *Prober) tlsConfig(ctx context.Context, spec *v1.TLS) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if spec == nil {
		return config, nil
	}
	var secret corev1.Secret
	if spec.SecretName != "" {
		if err := p.Secrets.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: spec.SecretName}, &secret); err != nil {
			return nil, fmt.Errorf("tls.secretName: %w", err)
		}
	}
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
	if spec.SecretName != "" && len(ca)+len(crt)+len(key) == 0 {
		return nil, errors.New("tls.secretName: the Secret has none of ca.crt, tls.crt and tls.key")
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
