package gcpsim

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/google/uuid"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers/internal/fleet"
)

var namePattern = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

// operate decodes a mutation into body and answers with an operation, which
// carries out apply after one transition.
func (c *Cloud) operate(req request, body proto.Message, apply func(*fleet.Group) *apiError) (proto.Message, *apiError) {
	g, missing := c.group(req)
	if missing != nil {
		return nil, missing
	}
	if err := protojson.Unmarshal(req.body, body); err != nil {
		return nil, invalid("%v", err)
	}
	requestID := req.query.Get("requestId")
	if id, err := uuid.Parse(requestID); requestID != "" && (err != nil || id == uuid.Nil) {
		return nil, invalid("Invalid value for field 'requestId': '%s'.", requestID)
	}
	if op := c.requests[requestID]; op != nil {
		return proto.Clone(op), nil
	}
	op := &computepb.Operation{Name: ptr.To(fmt.Sprintf("operation-%d", len(c.operations)+1)), Status: computepb.Operation_RUNNING.Enum()}
	c.operations[req.location+"/"+op.GetName()] = op
	if requestID != "" {
		op.ClientOperationId, c.requests[requestID] = &requestID, op
	}
	answer := proto.Clone(op)
	c.fleet.Later(func() {
		failure := &apiError{http.StatusForbidden, c.groups[g.ID].OperationError, "The operation failed."}
		if failure.reason == "" {
			failure = apply(g)
		}
		op.Status = computepb.Operation_DONE.Enum()
		if failure != nil {
			op.HttpErrorStatusCode = ptr.To(int32(failure.status))
			op.Error = &computepb.Error{Errors: []*computepb.Errors{{Code: &failure.reason, Message: &failure.message}}}
		}
	})
	return answer, nil
}

func (c *Cloud) createInstances(req request) (proto.Message, *apiError) {
	body := &computepb.InstanceGroupManagersCreateInstancesRequest{}
	return c.operate(req, body, func(g *fleet.Group) *apiError {
		if s := c.groups[g.ID]; s.autoscalerMode() != "OFF" || s.ProactiveUpdates || s.redistributes() {
			return invalid("createInstances needs autoscaling, proactive updates and redistribution to be off.")
		}
		for _, config := range body.GetInstances() {
			if !namePattern.MatchString(config.GetName()) {
				return invalid("Invalid instance name '%s'.", config.GetName())
			}
			if g.Member(config.GetName()) != nil {
				return &apiError{http.StatusConflict, "RESOURCE_ALREADY_EXISTS", "The resource '" + config.GetName() + "' already exists"}
			}
			g.Create(config.GetName(), "")
		}
		return nil
	})
}

func (c *Cloud) deleteInstances(req request) (proto.Message, *apiError) {
	body := &computepb.InstanceGroupManagersDeleteInstancesRequest{}
	return c.operate(req, body, func(g *fleet.Group) *apiError {
		return eachMember(g, body.GetInstances(), body.GetSkipInstancesOnValidationError(), g.Delete)
	})
}

func (c *Cloud) recreateInstances(req request) (proto.Message, *apiError) {
	body := &computepb.InstanceGroupManagersRecreateInstancesRequest{}
	return c.operate(req, body, func(g *fleet.Group) *apiError {
		return eachMember(g, body.GetInstances(), false, g.Terminate)
	})
}

// eachMember acts on all of the instances or, if one is unfit, on none.
func eachMember(g *fleet.Group, instances []string, skipUnfit bool, act func(*fleet.Member, fleet.Cause)) *apiError {
	var members []*fleet.Member
	for _, instance := range instances {
		switch m := g.Member(path.Base(instance)); {
		case m != nil && !strings.HasSuffix(instance, "zones/"+m.Zone+"/instances/"+m.Name) && (instance != m.Name || m.Machine.ID != ""):
			return invalid("Invalid value for field 'resource.instances': '%s'.", instance)
		case m != nil && m.State != fleet.Deleting:
			members = append(members, m)
		case !skipUnfit:
			return invalid("The instance '%s' is not a member of the group.", instance)
		}
	}
	for _, m := range members {
		if m.State != fleet.Deleting {
			act(m, fleet.API)
		}
	}
	return nil
}
