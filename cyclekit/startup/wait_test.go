package startup_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/startup"
)

func TestWaitHasNoEndAndLogsSparingly(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		c.uninstall()
		const absence = 2*time.Hour - time.Minute
		time.AfterFunc(absence, c.install)
		var book logbook
		began := time.Now()
		must(t, startup.WaitForCRDs(logr.NewContext(t.Context(), book.logger()), c.config(), []schema.GroupVersionKind{nodeGroupKind}))
		if late := time.Since(began) - absence; late < 0 || late > 500*time.Millisecond {
			t.Errorf("returned %v after the kind was served, want within half a second", late)
		}
		if named, all := len(book.matching("NodeGroup")), len(book.matching("")); named != 24 || all != 24 {
			t.Errorf("%d of %d lines name the kind, want one line each five minutes", named, all)
		}
	})
}

func TestWaitNamesOnlyWhatIsMissing(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		want := []schema.GroupVersionKind{
			v1.GroupVersion.WithKind("Widget"),
			{Group: nodeGroupKind.Group, Version: "v2", Kind: "NodeGroup"},
			corev1.SchemeGroupVersion.WithKind("Eviction"), // only a subresource
		}
		kinds := slices.Concat([]schema.GroupVersionKind{nodeGroupKind, corev1.SchemeGroupVersion.WithKind("Pod")}, want, want)
		began := time.Now()
		err := startup.WaitForCRDs(t.Context(), c.config(), kinds, startup.WithTimeout(time.Minute))
		var missing *startup.MissingError
		ok := errors.As(err, &missing)
		if !ok || !slices.Equal(missing.Kinds, want) || !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v, want a deadline that names %v", err, want)
		}
		if took := time.Since(began); took != time.Minute {
			t.Errorf("gave up after %v", took)
		}
	})
}

func TestWaitSaysWhyItCouldNotTell(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		c.status.Store(http.StatusUnauthorized)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		err := startup.WaitForCRDs(ctx, c.config(), []schema.GroupVersionKind{nodeGroupKind})
		if !errors.Is(err, context.Canceled) || !apierrors.IsUnauthorized(err) {
			t.Errorf("got %v, want both the cancellation and the refusal", err)
		}
	})
}

func TestWaitRunsStepsFirst(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		c.uninstall()
		install := startup.After("install", func(context.Context) error { c.install(); return nil })
		must(t, startup.WaitForCRDs(t.Context(), c.config(), []schema.GroupVersionKind{nodeGroupKind}, install, startup.WithTimeout(time.Second)))
	})
}

func TestWaitRefusesNonsense(t *testing.T) {
	cfg := &rest.Config{Host: "http://127.0.0.1:0"}
	for want, err := range map[string]error{
		"configuration is nil": startup.WaitForCRDs(t.Context(), nil, nil),
		"lacks a kind":         startup.WaitForCRDs(t.Context(), cfg, []schema.GroupVersionKind{{Kind: "Widget"}}),
		"negative":             startup.WaitForCRDs(t.Context(), cfg, nil, startup.WithTimeout(-1)),
		"option is nil":        startup.WaitForCRDs(t.Context(), cfg, nil, nil),
		"no function":          startup.WaitForCRDs(t.Context(), cfg, nil, startup.After("x", nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
