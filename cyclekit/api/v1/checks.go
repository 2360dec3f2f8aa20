package v1

// HealthCheck is an HTTP GET that must succeed.
type HealthCheck struct {
	// Endpoint is an http or https URL. Its host is {{ .NodeIP }} or {{ .NodeName }}, a
	// Service's name ending in .svc or .svc.cluster.local, or a host that the controller
	// allows. Both may stand in the path and the query too. Redirects are not followed.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://.+')",message="must be a URL that begins with http:// or https://"
	Endpoint string `json:"endpoint"`

	// WaitPeriod is how long the check has to pass.
	// +kubebuilder:default="5m"
	// +optional
	WaitPeriod Duration `json:"waitPeriod,omitempty"`

	// ValidStatusCodes are the answers that pass. The default is 200.
	// +optional
	ValidStatusCodes StatusCodes `json:"validStatusCodes,omitempty"`

	// RegexMatch must match within the first MiB of the body, if it is set. A newline
	// at the end of the body need not be matched.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="type(''.matches(self)) == bool",message="must be a regular expression in RE2 syntax"
	// +optional
	RegexMatch string `json:"regexMatch,omitempty"`

	// SecretName names a Secret in the request's namespace, with a bearer token under
	// the key token, or TLS material under ca.crt, tls.crt and tls.key.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// TLS sets whom to trust and which client certificate to present.
	// +optional
	TLS *TLS `json:"tls,omitempty"`
}

// PreTerminationCheck tells something that a node is about to go, and waits for
// it to be ready for that.
type PreTerminationCheck struct {
	// TriggerEndpoint gets an empty POST. It has the form of a health check's
	// endpoint, and is tried for the health check's waitPeriod.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://.+')",message="must be a URL that begins with http:// or https://"
	TriggerEndpoint string `json:"triggerEndpoint"`

	// ValidStatusCodes are the answers to the POST that pass. The default is 200.
	// +optional
	ValidStatusCodes StatusCodes `json:"validStatusCodes,omitempty"`

	// SecretName applies to the POST.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// TLS applies to the POST.
	// +optional
	TLS *TLS `json:"tls,omitempty"`

	// HealthCheck is awaited after the POST.
	HealthCheck HealthCheck `json:"healthCheck"`
}

// StatusCodes are HTTP status codes.
// +kubebuilder:validation:MaxItems=32
// +kubebuilder:validation:items:Minimum=100
// +kubebuilder:validation:items:Maximum=599
type StatusCodes []int32

// TLS says where a check's PEM material is.
//
// +kubebuilder:validation:XValidation:rule="(has(self.crt) && size(self.crt) > 0) == (has(self.key) && size(self.key) > 0)",message="crt and key go together"
type TLS struct {
	// RootCA names an environment variable of the controller that holds the
	// certificates to trust. The default is the system's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	RootCA string `json:"rootCA,omitempty"`

	// Certificate names an environment variable that holds the client certificate.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Certificate string `json:"crt,omitempty"`

	// Key names an environment variable that holds the client key.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`

	// SecretName names a Secret in the request's namespace. Its ca.crt, tls.crt and
	// tls.key stand in for the variables that are not named. Its token is sent only if
	// it has none of those. The check's own secretName comes first.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`
}
