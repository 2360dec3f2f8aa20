package plugin

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/version"
)

const requestKind = "CycleNodeRequest"

// plugin is what the commands share.
type plugin struct {
	genericiooptions.IOStreams
	kube   *genericclioptions.ConfigFlags
	format format
	client client.WithWatch // set by connect
}

func newRoot(streams genericiooptions.IOStreams) *cobra.Command {
	p := &plugin{IOStreams: streams, kube: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:   "kubectl-cycle",
		Short: "Replace the nodes of a NodeGroup, and follow how that goes",
		Long: `Replace the nodes of a NodeGroup, and follow how that goes.

Exit codes: 0 success; 1 the command could not be carried out; 2 a request did
not succeed, or a plan has blockers; 3 --timeout passed; 130 interrupted.`,
		Example: `  kubectl cycle plan workers
  kubectl cycle start workers --wait
  kubectl cycle cancel workers-x7k2p`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl cycle"},
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	// Requests belong where the controller is, not where the context points.
	p.kube.Namespace = ptr.To(metav1.NamespaceSystem)
	p.kube.AddFlags(root.PersistentFlags())
	root.PersistentFlags().Lookup("namespace").Usage = "The namespace in which the controller obeys requests"
	root.PersistentFlags().VarP(&p.format, "output", "o", "Print the requests as json or yaml")
	p.completeFlags(root)

	root.AddCommand(p.withLocal(p.planCommand()), p.startCommand(), p.replaceCommand(), p.statusCommand(), p.watchCommand(),
		p.pauseCommand(), p.resumeCommand(), p.cancelCommand(), p.approveCommand(), p.freezeCommand(), p.unfreezeCommand())
	return root
}

func (p *plugin) namespace() string { return cmp.Or(*p.kube.Namespace, metav1.NamespaceSystem) }

// connected makes a command's RunE.
func (p *plugin) connected(do func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := p.connect(); err != nil {
			return err
		}
		err := do(cmd, args)
		// A missing object is answered with a Status, a missing kind with plain text.
		if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
			return errors.Join(err, errors.New("are cyclekit's CRDs installed in this cluster?"))
		}
		return err
	}
}

func (p *plugin) connect() error {
	config, err := p.kube.ToRESTConfig()
	if err != nil {
		return err
	}
	config.QPS = -1
	config.WarningHandler = rest.NewWarningWriter(p.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	scheme := runtime.NewScheme()
	if err := errors.Join(v1.AddToScheme(scheme), corev1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme)); err != nil {
		return err
	}
	// With so few kinds there is no need for discovery.
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(v1.GroupVersion.WithKind(requestKind), meta.RESTScopeNamespace)
	mapper.Add(v1.GroupVersion.WithKind("NodeGroup"), meta.RESTScopeRoot)
	mapper.Add(v1.GroupVersion.WithKind(freezeKind), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	p.client, err = client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	return err
}
