package awssim

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
	"github.com/cyclekit/kit/providers/internal/wire"
)

// request is one call in the query protocol.
type request struct {
	url.Values
	region string
}

func (r request) list(prefix string) (values []string) {
	for i := 1; r.Has(prefix + strconv.Itoa(i)); i++ {
		values = append(values, r.Get(prefix+strconv.Itoa(i)))
	}
	return values
}

// number returns a parameter, or fallback if it is absent or malformed.
func (r request) number(name string, fallback int) int {
	if n, err := strconv.Atoi(r.Get(name)); err == nil && n >= 0 {
		return n
	}
	return fallback
}

type apiError struct {
	status  int
	Code    string
	Message string
}

func invalid(format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, "ValidationError", fmt.Sprintf(format, args...)}
}

type action struct {
	service string
	kind    cloudsim.CallKind
	// handle runs with the fleet's lock held.
	handle func(*Cloud, request) (any, *apiError)
}

func actionNamed(name string) (action, bool) {
	a, ok := map[string]action{
		"DescribeAutoScalingGroups":           {"autoscaling", cloudsim.GroupRead, (*Cloud).describeGroups},
		"DescribeScalingActivities":           {"autoscaling", cloudsim.OtherRead, (*Cloud).describeActivities},
		"EnterStandby":                        {"autoscaling", cloudsim.Mutation, (*Cloud).enterStandby},
		"ExitStandby":                         {"autoscaling", cloudsim.Mutation, (*Cloud).exitStandby},
		"LaunchInstances":                     {"autoscaling", cloudsim.Mutation, (*Cloud).launchInstances},
		"TerminateInstanceInAutoScalingGroup": {"autoscaling", cloudsim.Mutation, (*Cloud).terminate},
		"SetDesiredCapacity":                  {"autoscaling", cloudsim.Mutation, (*Cloud).setDesiredCapacity},
		"UpdateAutoScalingGroup":              {"autoscaling", cloudsim.Mutation, (*Cloud).updateGroup},
		"SetInstanceProtection":               {"autoscaling", cloudsim.Mutation, (*Cloud).setProtection},
		"SuspendProcesses":                    {"autoscaling", cloudsim.Mutation, (*Cloud).suspendProcesses},
		"ResumeProcesses":                     {"autoscaling", cloudsim.Mutation, (*Cloud).resumeProcesses},
		"DescribeInstanceRefreshes":           {"autoscaling", cloudsim.OtherRead, (*Cloud).describeRefreshes},
		"DescribeWarmPool":                    {"autoscaling", cloudsim.OtherRead, (*Cloud).describeWarmPool},
		"DescribeNodegroup":                   {"eks", cloudsim.OtherRead, (*Cloud).describeNodegroup},
		"AssumeRole":                          {"sts", cloudsim.OtherRead, (*Cloud).assumeRole},
		"GetCallerIdentity":                   {"sts", cloudsim.OtherRead, (*Cloud).callerIdentity},
		"DescribeInstanceStatus":              {"ec2", cloudsim.OtherRead, (*Cloud).describeInstanceStatus},
		"DescribeLaunchTemplateVersions":      {"ec2", cloudsim.OtherRead, (*Cloud).describeTemplateVersions},
		"DescribeLaunchTemplates":             {"ec2", cloudsim.OtherRead, (*Cloud).describeTemplates},
		"DescribeInstances":                   {"ec2", cloudsim.OtherRead, (*Cloud).describeInstances},
	}[name]
	return a, ok
}

// ServeHTTP answers one call to Auto Scaling, EC2, EKS or STS.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		writeError(w, "", invalid("%v", err))
		return
	}
	// EKS names its operations by path.
	if match := nodegroupPath.FindStringSubmatch(r.URL.Path); match != nil && r.Method == http.MethodGet {
		r.Form = url.Values{"Action": {"DescribeNodegroup"}, "Cluster": {match[1]}, "Nodegroup": {match[2]}}
	}
	name := r.Form.Get("Action")
	a, ok := actionNamed(name)
	if !ok {
		writeError(w, "", &apiError{http.StatusBadRequest, "InvalidAction", "The simulator does not serve " + name})
		return
	}
	// The credential scope is KEY/DATE/REGION/SERVICE/aws4_request.
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	known, expired := c.checkKey(scope[0])
	if len(scope) < 3 || !known {
		// AWS quotes parts of the signed request when it rejects a signature.
		writeError(w, a.service, &apiError{http.StatusForbidden, "SignatureDoesNotMatch",
			"The request was signed with " + credential + " " + r.Header.Get("X-Amz-Security-Token")})
		return
	}
	req := request{r.Form, scope[2]}

	permissions := []string{a.service + ":" + name}
	if name == "LaunchInstances" {
		permissions = append(permissions, "ec2:CreateFleet", "ec2:DescribeLaunchTemplateVersions")
	}
	if name == "GetCallerIdentity" {
		permissions = nil
	}
	if req.Get("ResolveAlias") == "true" {
		permissions = append(permissions, "ssm:GetParameters")
	}
	var result any
	var failure *apiError
	switch c.fleet.Serve(cloudsim.Call{Name: name, Kind: a.kind, Permissions: permissions}, func() {
		if expired {
			failure = expiredToken(a.service)
		} else {
			result, failure = a.handle(c, req)
		}
	}) {
	case cloudsim.Throttle:
		failure = &apiError{http.StatusBadRequest, "Throttling", "Rate exceeded"}
		if a.service == "ec2" {
			failure = &apiError{http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."}
		}
		if a.service == "eks" {
			failure.status, failure.Code = http.StatusTooManyRequests, "TooManyRequestsException"
		}
	case cloudsim.Deny:
		failure = &apiError{http.StatusForbidden, "AccessDenied", "The caller is not authorized to perform: " + a.service + ":" + name}
		if a.service == "ec2" {
			failure.Code = "UnauthorizedOperation"
		}
		if a.service == "eks" {
			failure.Code = "AccessDeniedException"
		}
	case cloudsim.LoseRequest:
		failure = &apiError{http.StatusInternalServerError, "InternalFailure", "The request could not be processed."}
	case cloudsim.LoseReply:
		wire.Drop()
	}
	switch {
	case failure != nil:
		writeError(w, a.service, failure)
	case a.service == "eks":
		writeJSON(w, http.StatusOK, result)
	case a.service == "ec2":
		write(w, http.StatusOK, name+"Response", result)
	default:
		write(w, http.StatusOK, name+"Response", struct{ Result element }{element{name + "Result", result}})
	}
}

// element is an XML element whose name is chosen at run time.
type element struct {
	name  string
	value any
}

func (e element) MarshalXML(encoder *xml.Encoder, _ xml.StartElement) error {
	return encoder.EncodeElement(e.value, xml.StartElement{Name: xml.Name{Local: e.name}})
}

func write(w http.ResponseWriter, status int, root string, body any) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	// An error means that the client has gone.
	_ = xml.NewEncoder(w).Encode(element{root, body})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// An error means that the client has gone.
	_ = json.NewEncoder(w).Encode(body)
}

func writeError(w http.ResponseWriter, service string, e *apiError) {
	if service == "eks" {
		w.Header().Set("X-Amzn-Errortype", e.Code)
		writeJSON(w, e.status, map[string]string{"message": e.Message})
		return
	}
	if service == "ec2" {
		write(w, e.status, "Response", struct {
			Error *apiError `xml:"Errors>Error"`
		}{e})
		return
	}
	write(w, e.status, "ErrorResponse", struct{ Error *apiError }{e})
}

// member returns the member with that instance ID, even a dead one, or nil.
func (c *Cloud) member(id string) *fleet.Member {
	for _, a := range c.groups {
		if m := a.Member(id); m != nil {
			return m
		}
	}
	return nil
}

func (c *Cloud) group(req request, name string) (*fleet.Group, *apiError) {
	if g := c.fleet.Group(name); g != nil && req.region == Region {
		return g, nil
	}
	return nil, invalid("AutoScalingGroup name not found - %s", name)
}
