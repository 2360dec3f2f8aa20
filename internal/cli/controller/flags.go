package controller

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/intstr"
)

type flags struct {
	provider, kubeconfig, namespace string
	metricsAddress, probeAddress    string
	leaderElect, retryIndefinitely  bool
	crdTimeout, retention           time.Duration
	maxUnhealthy                    intstr.IntOrString
	allowedHosts                    []string
	clusterName                     string
	version                         bool

	cloudFlags
	clusterAPI clusterAPIFlags
}

func parseFlags(args []string, usage io.Writer) (flags, error) {
	var f flags
	set := flag.NewFlagSet("cyclekit-controller", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar(&f.provider, "provider", "", "the back end: aws, gcp, karpenter or clusterapi (required)")
	set.BoolVar(&f.version, "version", false, "print the version and exit")
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "a kubeconfig file (default: KUBECONFIG, then ~/.kube/config, then the pod's service account)")
	set.StringVar(&f.namespace, "namespace", "kube-system", "where requests are obeyed, and journals and leases kept")
	set.StringVar(&f.clusterName, "cluster-name", "", "the name that notices give this cluster")
	set.BoolVar(&f.leaderElect, "leader-elect", true, "work only while holding the lease, so that there can be several replicas")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", "127.0.0.1:8080", "where to serve /metrics; 0 is off")
	set.StringVar(&f.probeAddress, "health-probe-bind-address", "127.0.0.1:8081", "where to serve /healthz and /readyz; 0 is off")
	set.DurationVar(&f.crdTimeout, "crd-wait-timeout", 30*time.Minute, "how long to wait for the CRDs before exiting")
	set.BoolVar(&f.retryIndefinitely, "retry-indefinitely-to-start", false, "wait for the CRDs without end")
	set.Func("allowed-check-hosts", "comma-separated `hosts` that HTTP checks and gates may call, beside nodes and Services", func(hosts string) error {
		f.allowedHosts = append(f.allowedHosts, strings.FieldsFunc(hosts, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
		return nil
	})
	maxUnhealthy := set.String("cluster-max-unhealthy", "30%", "withhold all repairs above this count or percent of unhealthy nodes, if they are in several NodeGroups")
	set.DurationVar(&f.retention, "request-retention", 7*24*time.Hour, "how long to keep a finished request that a NodeGroup generated")
	f.register(set)
	f.clusterAPI.register(set)

	err := set.Parse(args)
	f.maxUnhealthy = intstr.Parse(*maxUnhealthy)
	switch {
	case errors.Is(err, flag.ErrHelp):
		set.SetOutput(usage)
		set.Usage()
		_, _ = fmt.Fprintln(usage, "\nTo try a cloud account first, see: cyclekit-controller self-test --help")
		return f, err
	case err != nil:
		return f, fmt.Errorf("%w; see --help", err)
	case set.NArg() > 0:
		return f, fmt.Errorf("unexpected argument %q; give a boolean flag its value with =, as in --leader-elect=false", set.Arg(0))
	case f.version:
	case !slices.Contains([]string{"aws", "gcp", "karpenter", "clusterapi"}, f.provider):
		return f, fmt.Errorf("--provider must be aws, gcp, karpenter or clusterapi, not %q", f.provider)
	case f.provider == "clusterapi" && !strings.Contains(f.clusterAPI.cluster, "/"):
		return f, errors.New("--provider clusterapi needs --clusterapi-cluster, as NAMESPACE/NAME")
	case f.crdTimeout <= 0:
		return f, errors.New("--crd-wait-timeout must be above zero; for no limit, use --retry-indefinitely-to-start")
	}
	return f, nil
}
