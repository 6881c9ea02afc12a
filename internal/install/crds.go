package install

import (
	"context"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/calaf-orchestrator/calaf/assets"
	reposure "github.com/calaf-orchestrator/calaf/resources/reposure.puccini.cloud/v1alpha1"
	"github.com/calaf-orchestrator/calaf/resources/turandot.puccini.cloud/v1alpha1"
)

const (
	schemaAnnotation = v1alpha1.GroupName + "/schema-version"
	serviceCRD       = "services." + v1alpha1.GroupName
	servedTimeout    = time.Minute
)

// CRDs gives the definitions of Service and Registry.
func CRDs() ([]*unstructured.Unstructured, error) {
	var crds []*unstructured.Unstructured
	for _, text := range []string{assets.ServiceCRD, assets.RegistryCRD} {
		crd := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), crd); err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

// schemaVersion is 0 for a CRD that Calaf did not write.
func schemaVersion(crd *unstructured.Unstructured) int {
	version, _ := strconv.Atoi(crd.GetAnnotations()[schemaAnnotation])
	return version
}

// ApplyCRDs registers or upgrades the CRDs, Turandot's Service among them, and returns once they are served.
// It leaves a newer one alone, and a Registry CRD that is Reposure's own.
func ApplyCRDs(ctx context.Context, c client.Client) error {
	return applyCRDs(ctx, c, func(Step) {})
}

func applyCRDs(ctx context.Context, c client.Client, report func(Step)) error {
	crds, err := CRDs()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			current, err := read(ctx, c, crd)
			switch {
			case err != nil:
				return err
			case current == nil:
			case schemaVersion(current) > schemaVersion(crd):
				report(stepOf(crd, "is newer, and kept"))
				return nil
			case schemaVersion(current) == 0 && crd.GetName() != serviceCRD:
				report(stepOf(crd, "is Reposure's, and kept"))
				return nil
			default:
				// A newer one that arrives just now gives a conflict.
				crd.SetResourceVersion(current.GetResourceVersion())
			}
			return write(ctx, c, crd, current, report)
		})
		if err != nil {
			return fmt.Errorf("registering the CRD %s: %w", crd.GetName(), err)
		}
	}

	var missing error
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, servedTimeout, true, func(context.Context) (bool, error) {
		if missing = served(c); meta.IsNoMatchError(missing) || apierrors.IsNotFound(missing) {
			return false, nil
		}
		return true, missing
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("the cluster does not serve the CRDs after %s: %v", servedTimeout, missing.Error())
	}
	return err
}

// served needs no right but discovery.
func served(c client.Client) error {
	for _, kind := range []schema.GroupVersionKind{v1alpha1.SchemeGroupVersion.WithKind("Service"), reposure.SchemeGroupVersion.WithKind("Registry")} {
		if _, err := c.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			return err
		}
	}
	return nil
}
