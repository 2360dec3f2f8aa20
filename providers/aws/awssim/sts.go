package awssim

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// ExpireCredentials ends every session that AssumeRole has issued, as if its
// time had come while a call was on its way. [AccessKeyID] never expires.
func (c *Cloud) ExpireCredentials() {
	c.fleet.Do(func() {
		for key := range c.sessions {
			c.sessions[key] = time.Time{}
		}
	})
}

func (c *Cloud) checkKey(key string) (known, expired bool) {
	if key == AccessKeyID {
		return true, false
	}
	var expiry time.Time
	c.fleet.Do(func() { expiry, known = c.sessions[key] })
	return known, !time.Now().Before(expiry)
}

func expiredToken(service string) *apiError {
	const message = "The security token included in the request is expired"
	switch service {
	case "ec2":
		return &apiError{http.StatusBadRequest, "RequestExpired", "Request has expired."}
	case "eks":
		return &apiError{http.StatusForbidden, "ExpiredTokenException", message}
	}
	return &apiError{http.StatusForbidden, "ExpiredToken", message}
}

func (c *Cloud) assumeRole(req request) (any, *apiError) {
	role, seconds := req.Get("RoleArn"), req.number("DurationSeconds", 3600)
	if !strings.HasPrefix(role, "arn:aws:iam::"+c.account+":role/") {
		return nil, &apiError{http.StatusForbidden, "AccessDenied", "The caller is not authorized to perform: sts:AssumeRole on resource: " + role}
	}
	if seconds < 900 || seconds > 3600 {
		return nil, invalid("DurationSeconds must be from 900 to the role's MaxSessionDuration, 3600.")
	}
	key := fmt.Sprintf("SIMULATEDSESSION%sN%d", c.account, len(c.sessions)+1)
	c.sessions[key] = time.Now().Add(time.Duration(seconds) * time.Second).Truncate(time.Second)
	return struct {
		Key        string `xml:"Credentials>AccessKeyId"`
		Secret     string `xml:"Credentials>SecretAccessKey"`
		Token      string `xml:"Credentials>SessionToken"`
		Expiration string `xml:"Credentials>Expiration"`
		ARN        string `xml:"AssumedRoleUser>Arn"`
	}{
		key, SecretAccessKey, "simulated-session-token", c.sessions[key].UTC().Format(time.RFC3339),
		fmt.Sprintf("arn:aws:sts::%s:assumed-role/%s/%s", c.account, role[strings.LastIndex(role, "/")+1:], req.Get("RoleSessionName")),
	}, nil
}

func (c *Cloud) callerIdentity(request) (any, *apiError) {
	return struct{ Account, Arn string }{c.account, "arn:aws:iam::" + c.account + ":user/simulated"}, nil
}
