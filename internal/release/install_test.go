//go:build release

package release

import (
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

// runPod does the kubelet's part for one pod of the chart: it runs the program of its image,
// with its arguments and variables, as its ServiceAccount.
func runPod(r *rig.Rig, program func(image string) string) (stop func()) {
	var pods []corev1.Pod
	r.Until("a pod of the chart", func() bool {
		pods = r.Pods(client.MatchingLabels{"app.kubernetes.io/managed-by": "Helm"})
		return len(pods) > 0
	})
	pod, container := pods[0], pods[0].Spec.Containers[0]
	command := []string{program(container.Image)}
	for _, arg := range slices.Concat(container.Args, listenNowhere) {
		command = append(command, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", pod.Namespace))
	}
	env := []string{"AWS_REGION="} // only the pod's counts
	for _, v := range container.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	return serve(r, "system:serviceaccount:"+pod.Namespace+":"+pod.Spec.ServiceAccountName, env, command...)
}

func (u *user) quickStart(script []string) {
	if len(script) != 5 {
		u.Errorf("the quick start has %d commands, not five", len(script))
	}
	r := u.cluster(rig.Config{Cloud: rig.AWSStandby, Sandbox: []sandbox.Option{sandbox.WithoutCRDs()}})
	r.Deploy(sandbox.Workload{Name: "web", Replicas: 4, MaxUnavailable: "2"})
	repository := startRegistry(u.T) + "/cyclekit"
	u.env = append(u.env, "REPO="+repository, "TAG=v9.8.7", "ROLE_ARN=arn:aws:iam::111122223333:role/cyclekit", "PLATFORMS="+platform)
	var said string
	for _, line := range script {
		said += u.run(root, "sh", "-ec", line)
		if strings.HasPrefix(line, "helm ") {
			runPod(r, func(image string) string {
				return u.unpack(inRegistry(u.T, repository), strings.TrimPrefix(image, repository+":"))
			})
		}
	}
	r.Expect(strings.Contains(said, "2 of 2 nodes can be drained, 4 pods to move"), "there was no plan:\n%s", said)
	r.Succeeds("workers")
	expectCycled(r)
}

// moveToTheChart follows the page on installing, in a cluster that has the manifests of the
// first release, and a request that was made under them.
func (u *user) moveToTheChart(script []string) {
	r := u.cluster(rig.Config{Cloud: rig.GCPZonal, Sandbox: []sandbox.Option{sandbox.WithoutCRDs()}})
	u.run(".", "kubectl", "apply", "--server-side", "-f", "testdata/installed-910c5e3.yaml")
	u.run(".", "kubectl", "wait", "--for=condition=Established", "crd", "--all")
	request := &v1.CycleNodeRequest{}
	request.Namespace, request.Name, request.Spec.NodeGroupName = rig.Namespace, "before", r.Group
	r.Until("the request to be taken", func() bool { return r.Client.Create(r.Ctx, request) == nil })

	u.env = append(u.env, "REPO=example.invalid/cyclekit", "TAG=v9.8.7", "ACCOUNT=cyclekit@project.iam.gserviceaccount.com")
	var followed []string
	for _, line := range script {
		u.run(root, "sh", "-ec", line)
		switch {
		case strings.Contains(line, "--take-ownership"):
			expectCurrentCRDs(r)
			stop := runPod(r, func(string) string { return filepath.Join(u.bin, "cyclekit-controller") })
			r.Succeeds("before")
			stop()
			expectCycled(r)
		case strings.HasPrefix(line, "helm uninstall"):
			expectCurrentCRDs(r)
			r.Expect(r.Request("before").UID == request.UID, "the request is another one")
		default:
			continue
		}
		followed = append(followed, line)
	}
	r.Expect(len(followed) == 2, "the page should take over and uninstall, but has %q", followed)
}

func expectCurrentCRDs(r *rig.Rig) {
	for _, want := range v1.CRDs() {
		var got apiextensionsv1.CustomResourceDefinition
		r.Must(r.Client.Get(r.Ctx, client.ObjectKeyFromObject(want), &got))
		r.Expect(got.DeletionTimestamp == nil && equality.Semantic.DeepEqual(got.Spec.Versions, want.Spec.Versions), "CRD %s is not current", want.Name)
	}
}
