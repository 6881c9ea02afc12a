package helm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// draws makes a render repeatable. A function that is random or reads the clock runs once for
// given arguments, and later renders are given that result. A seeded generator would not do:
// Go's key generation ignores one, and a known seed makes passwords guessable.
type draws struct {
	earlier, used map[string]json.RawMessage
	calls         map[string]int
	// revision changes with the chart's version and the values. The clock is read again when it does.
	revision string
}

func newDraws(earlier map[string]json.RawMessage, revision ...any) *draws {
	return &draws{earlier: earlier, used: map[string]json.RawMessage{}, calls: map[string]int{}, revision: fingerprint(revision)}
}

func fingerprint(values []any) string {
	hash := sha256.New()
	// What JSON cannot hold only makes the fingerprint coarser.
	_ = json.NewEncoder(hash).Encode(values)
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func (d *draws) functions() template.FuncMap {
	stock := sprig.TxtFuncMap()
	functions := template.FuncMap{"keys": sortedKeys, "values": sortedValues}
	for _, name := range []string{
		"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "shuffle", "uuidv4",
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	} {
		functions[name] = d.remember(name, "", stock[name])
	}
	functions["now"] = d.remember("now", d.revision, func() time.Time { return time.Now().UTC() })
	for _, name := range []string{"ago", "durationRound"} {
		functions[name] = d.remember(name, d.revision, stock[name])
	}
	return functions
}

// remember wraps by reflection, because the certificate functions take and give a type that sprig does not export.
func (d *draws) remember(name, scope string, function any) any {
	original := reflect.ValueOf(function)
	signature := original.Type()
	return reflect.MakeFunc(signature, func(arguments []reflect.Value) []reflect.Value {
		identity := []any{scope}
		for _, argument := range arguments {
			identity = append(identity, argument.Interface())
		}
		call := name + " " + fingerprint(identity)
		key := fmt.Sprint(call, " ", d.calls[call])
		d.calls[call]++

		kept := reflect.New(signature.Out(0))
		if text, ok := d.earlier[key]; ok && json.Unmarshal(text, kept.Interface()) == nil {
			d.used[key] = text
			if signature.NumOut() == 1 {
				return []reflect.Value{kept.Elem()}
			}
			return []reflect.Value{kept.Elem(), reflect.Zero(signature.Out(1))}
		}
		results := original.Call(arguments)
		if text, err := json.Marshal(results[0].Interface()); err == nil {
			d.used[key] = text
		}
		return results
	}).Interface()
}

// sortedKeys and sortedValues replace sprig's, whose order is random.
func sortedKeys(dictionaries ...map[string]any) []string {
	keys := []string{}
	for _, dictionary := range dictionaries {
		keys = append(keys, slices.Sorted(maps.Keys(dictionary))...)
	}
	return keys
}

func sortedValues(dictionary map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dictionary) {
		values = append(values, dictionary[key])
	}
	return values
}
