package mototest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cyclekit/kit/providers/cloudsim"
)

type size struct{ actual, initial int }

// AddGroup creates an Auto Scaling group and returns its name. The spec's Image
// is ignored: moto does not report which version an instance was launched from.
func (s *Server) AddGroup(spec cloudsim.GroupSpec) string {
	s.t.Helper()
	s.turn.Lock()
	defer s.turn.Unlock()
	ctx := s.t.Context()
	image, err := s.ec2.RegisterImage(ctx, &ec2.RegisterImageInput{Name: aws.String(spec.Name + "-image")})
	if err != nil {
		s.t.Fatal(err)
	}
	template, err := s.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &spec.Name,
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: image.ImageId, InstanceType: ec2types.InstanceTypeM5Large},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	if _, err := s.autoscaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &spec.Name,
		LaunchTemplate:       &types.LaunchTemplateSpecification{LaunchTemplateId: template.LaunchTemplate.LaunchTemplateId, Version: aws.String("1")},
		AvailabilityZones:    zoneNames(spec.Zones),
		MinSize:              aws.Int32(0),
		MaxSize:              aws.Int32(int32(2*spec.Size + 1)),
		DesiredCapacity:      aws.Int32(int32(spec.Size)),
	}); err != nil {
		s.t.Fatal(err)
	}
	// moto picks zones at random, and never rebalances them.
	if _, err := s.autoscaling.SuspendProcesses(ctx, &autoscaling.SuspendProcessesInput{
		AutoScalingGroupName: &spec.Name, ScalingProcesses: []string{"AZRebalance"},
	}); err != nil {
		s.t.Fatal(err)
	}
	if err := s.refresh(ctx); err != nil {
		s.t.Fatal(err)
	}
	return spec.Name
}

func (s *Server) oneAtATime(moto http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.turn.Lock()
		defer s.turn.Unlock()
		// moto carries on with a request whose client has gone, so wait for it.
		ctx := context.WithoutCancel(r.Context())
		r = r.WithContext(ctx)
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		moto.ServeHTTP(answer, r)
		if form, _ := url.ParseQuery(string(body)); !strings.HasPrefix(form.Get("Action"), "Describe") {
			if err := s.refresh(ctx); err != nil {
				s.t.Errorf("observing moto: %v", err)
			}
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // An error means that the client has gone.
	})
}

// refresh reads what exists and tells the watchers what has changed. EC2 has
// the last word, so an instance that runs on outside its group is still seen.
func (s *Server) refresh(ctx context.Context) error {
	groups, err := s.autoscaling.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{})
	if err != nil {
		return err
	}
	instances, err := s.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{})
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	groupOf, counted := map[string]string{}, map[string]bool{}
	for _, g := range groups.AutoScalingGroups {
		name, desired := aws.ToString(g.AutoScalingGroupName), int(aws.ToInt32(g.DesiredCapacity))
		known, ok := s.sizes[name]
		if !ok {
			known.initial = desired
		}
		s.sizes[name] = size{desired, known.initial}
		for _, i := range g.Instances {
			groupOf[*i.InstanceId], counted[*i.InstanceId] = name, i.LifecycleState == types.LifecycleStateInService
		}
	}
	for _, reservation := range instances.Reservations {
		for _, i := range reservation.Instances {
			id := aws.ToString(i.InstanceId)
			m, known := s.machines[id]
			switch ended := i.State.Name == ec2types.InstanceStateNameTerminated; {
			case ended && known:
				m.EndedByProvider = true
				s.announce(m, cloudsim.Terminating, cloudsim.Terminated)
				delete(s.machines, id)
			case !ended && !known:
				zone := aws.ToString(i.Placement.AvailabilityZone)
				s.announce(cloudsim.Machine{
					ID: id, ProviderID: "aws:///" + zone + "/" + id, NodeName: id,
					Group: groupOf[id], Zone: zone, Image: "v1", Parked: !counted[id],
				}, cloudsim.Booting, cloudsim.Running)
			case !ended && m.Parked == counted[id]:
				m.Parked = !m.Parked
				s.announce(m, cloudsim.Running)
			}
		}
	}
	return nil
}

func (s *Server) announce(m cloudsim.Machine, phases ...cloudsim.Phase) {
	for _, m.Phase = range phases {
		s.machines[m.ID] = m
		for _, watcher := range s.watchers {
			(*watcher)(m)
		}
	}
}

// Machines implements [cloudsim.Observer].
func (s *Server) Machines() []cloudsim.Machine {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sorted()
}

func (s *Server) sorted() []cloudsim.Machine {
	return slices.SortedFunc(maps.Values(s.machines), func(a, b cloudsim.Machine) int { return strings.Compare(a.ID, b.ID) })
}

// Watch implements [cloudsim.Observer].
func (s *Server) Watch(fn func(cloudsim.Machine)) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.sorted() {
		fn(m)
	}
	s.watchers = append(s.watchers, &fn)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchers = slices.DeleteFunc(s.watchers, func(w *func(cloudsim.Machine)) bool { return w == &fn })
	}
}

// Size implements [cloudsim.Observer].
func (s *Server) Size(group string) (actual, undisturbed int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sizes[group].actual, s.sizes[group].initial
}
