package scriptlet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

const (
	// maxSafeInteger is the last integer that a JavaScript number holds exactly. Larger ones become BigInts.
	maxSafeInteger = 1<<53 - 1
	// maxValueDepth leaves room for the deepest value that a template may hold, inside a Clout's notation.
	maxValueDepth = 1000
	maxValues     = 20_000_000
)

// Constant is an argument that many calls share, and that no built-in scriptlet changes. A runtime copies it once.
type Constant struct {
	// Key tells it from the library's other constants. It must be comparable.
	Key  any
	Make func() any
}

// value copies Go data into JavaScript. Keys are sorted, so that a scriptlet sees the same order on every run.
func (r *runtime) value(data any) goja.Value {
	switch data := data.(type) {
	case nil:
		return goja.Null()
	case string, bool, float64, *big.Int:
		return r.vm.ToValue(data)
	case int:
		return r.value(int64(data))
	case int64:
		if data > maxSafeInteger || data < -maxSafeInteger {
			return r.vm.ToValue(big.NewInt(data))
		}
		return r.vm.ToValue(data)
	case Constant:
		if r.constants[data.Key] == nil {
			r.constants[data.Key] = r.value(data.Make())
		}
		return r.constants[data.Key]
	case json.Number:
		return r.value(number(data))
	case []any:
		return array(r, data)
	case []string:
		return array(r, data)
	case map[string]any:
		return object(r, data)
	case map[string]string:
		return object(r, data)
	}
	return r.value(r.plain(data))
}

func array[V any](r *runtime, data []V) goja.Value {
	items := make([]any, len(data))
	for i, item := range data {
		items[i] = r.value(item)
	}
	return r.vm.NewArray(items...)
}

func object[V any](r *runtime, data map[string]V) goja.Value {
	made := r.vm.NewObject()
	keys := slices.AppendSeq(make([]string, 0, len(data)), maps.Keys(data))
	slices.Sort(keys)
	for _, key := range keys {
		// Setting "__proto__" would change the prototype instead of adding a key.
		r.must(made.DefineDataProperty(key, r.value(data[key]), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
	}
	return made
}

// plain gives any other Go value as its JSON, so that no Go method is ever within a scriptlet's reach.
func (r *runtime) plain(data any) (plain any) {
	text, err := json.Marshal(data)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&plain)
	}
	if err != nil {
		r.throw(err)
	}
	return plain
}

func number(text json.Number) any {
	if integer, err := text.Int64(); err == nil {
		return integer
	}
	if integer, ok := new(big.Int).SetString(text.String(), 10); ok {
		return integer
	}
	float, _ := text.Float64()
	return float
}

// export copies a JavaScript value into Go data. As in JSON, functions and undefined values are left out of maps.
func (r *runtime) export(value goja.Value) any { return r.exportAt(value, 0) }

func (r *runtime) exportAt(value goja.Value, depth int) any {
	r.count(depth)
	object, ok := value.(*goja.Object)
	if !ok {
		return r.exportPrimitive(value)
	}
	switch object.ClassName() {
	case "Array":
		items := []any{}
		for i := range object.Get("length").ToInteger() {
			items = append(items, r.exportAt(object.Get(strconv.FormatInt(i, 10)), depth+1))
		}
		return items
	case "Date":
		toJSON, _ := goja.AssertFunction(object.Get("toJSON"))
		text, err := toJSON(object)
		r.must(err)
		return r.exportAt(text, depth+1)
	case "String", "Number", "Boolean":
		return object.Export()
	}
	if object.ExportType() == reflect.TypeFor[*goja.Promise]() {
		r.throw(errors.New("a promise is not a value; scriptlets cannot be asynchronous"))
	}
	keys := object.Keys()
	entries := make(map[string]any, len(keys))
	for _, key := range keys {
		entry := object.Get(key)
		if _, function := goja.AssertFunction(entry); !function && !goja.IsUndefined(entry) {
			entries[key] = r.exportAt(entry, depth+1)
		}
	}
	return entries
}

func (r *runtime) exportPrimitive(value goja.Value) any {
	if value == nil {
		return nil
	}
	data := value.Export()
	integer, ok := data.(*big.Int)
	switch {
	case !ok:
		return data
	case integer.IsInt64():
		return integer.Int64()
	case integer.IsUint64():
		return integer.Uint64()
	}
	r.throw(fmt.Errorf("an integer of %d bits is over the limit of 64", integer.BitLen()))
	return nil
}

// count bounds an export: a value may contain itself, or hold the same array many times over.
func (r *runtime) count(depth int) {
	r.copied++
	switch {
	case depth > maxValueDepth:
		r.throw(fmt.Errorf("a value contains itself, or nests deeper than the limit of %d", maxValueDepth))
	case r.copied > maxValues:
		r.throw(fmt.Errorf("it handed over more values than the limit of %d", maxValues))
	case r.copied%4096 == 0 && r.ctx.Err() != nil:
		r.throw(stopped(r.ctx))
	}
}
