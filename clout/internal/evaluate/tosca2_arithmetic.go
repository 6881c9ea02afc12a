package evaluate

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

var (
	errOverflow = errors.New("its result does not fit in an integer of 64 bits")
	errZero     = errors.New("it cannot divide by zero")
)

func arithmeticFunction(name string) (function, bool) {
	switch name {
	case "sum":
		return arithmetic(1, -1, operator{whole: (*big.Int).Add, real: func(a, b float64) float64 { return a + b }, additive: true}), true
	case "difference":
		return arithmetic(2, 2, operator{whole: (*big.Int).Sub, real: func(a, b float64) float64 { return a - b }, additive: true}), true
	case "product":
		return arithmetic(1, -1, operator{whole: (*big.Int).Mul, real: func(a, b float64) float64 { return a * b }}), true
	case "quotient":
		return arithmetic(2, 2, operator{real: func(a, b float64) float64 { return a / b }, divides: true}), true
	case "remainder":
		return arithmetic(2, 2, operator{whole: (*big.Int).Rem, real: math.Mod, divides: true}), true
	case "round":
		// A half goes down.
		return rounding(func(f float64) float64 { return math.Floor(f) + math.Ceil(f-math.Floor(f)-0.5) }), true
	case "floor":
		return rounding(math.Floor), true
	case "ceil":
		return rounding(math.Ceil), true
	}
	return function{}, false
}

// operator is an operation on two numbers.
type operator struct {
	// whole is for two integers. Without it they give a float.
	whole func(result, a, b *big.Int) *big.Int
	real  func(a, b float64) float64
	// additive operators take scalars on both sides, and the others only on the left.
	additive, divides bool
}

func arithmetic(least, most int, o operator) function {
	return function{least: least, most: most, known: func(c *call, arguments []any) Value {
		units := c.unitsOf(arguments)
		result, err := operand(arguments[0], units)
		for _, argument := range arguments[1:] {
			if err == nil {
				result, err = o.apply(result, argument, units)
			}
		}
		if err != nil {
			return c.fail("%s", err)
		}
		return Value{}.with(result)
	}}
}

// unitsOf gives the units of the first scalar among the arguments. If those are only written as strings,
// it gives the first scalar type of the template that can read them all.
func (c *call) unitsOf(arguments []any) *model.Units {
	var texts []string
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case Scalar:
			return argument.Units
		case string:
			texts = append(texts, argument)
		}
	}
	if len(texts) == 0 {
		return nil
	}
	for _, schema := range append([]*model.Schema{c.run.Model.Schema(c.scope.wanted)}, c.run.Model.Schemas...) {
		if schema != nil && schema.Units != nil && !slices.ContainsFunc(texts, func(text string) bool {
			_, ok := ParseScalar(text, schema.Units)
			return !ok
		}) {
			return schema.Units
		}
	}
	return nil
}

func operand(data any, units *model.Units) (any, error) {
	switch data := data.(type) {
	case int64, float64:
		return data, nil
	case Scalar:
		if data.Units.Canonical != units.Canonical {
			return nil, fmt.Errorf("%s is not measured in %s", describe(data), units.Canonical)
		}
		return data, nil
	case string:
		if units == nil {
			break
		}
		if scalar, ok := ParseScalar(data, units); ok {
			return scalar, nil
		}
	}
	return nil, fmt.Errorf("%s is not a number or a scalar", describe(data))
}

func (o operator) apply(a, argument any, units *model.Units) (any, error) {
	b, err := operand(argument, units)
	if err != nil {
		return nil, err
	}
	if o.divides && amount(b) == 0 {
		return nil, errZero
	}
	_, left := a.(Scalar)
	if _, right := b.(Scalar); right != (left && o.additive) {
		return nil, fmt.Errorf("it cannot combine %s with %s", describe(a), describe(b))
	}
	if left {
		return newScalar(o.real(amount(a), amount(b)), units)
	}
	x, firstWhole := a.(int64)
	y, secondWhole := b.(int64)
	if !firstWhole || !secondWhole || o.whole == nil {
		return o.real(amount(a), amount(b)), nil
	}
	if result := o.whole(new(big.Int), big.NewInt(x), big.NewInt(y)); result.IsInt64() {
		return result.Int64(), nil
	}
	return nil, errOverflow
}

// newScalar gives a number of the canonical unit. An integer scalar loses its fraction.
func newScalar(number float64, units *model.Units) (Scalar, error) {
	if math.IsInf(number, 0) || math.IsNaN(number) {
		return Scalar{}, errors.New("its result is not a finite number")
	}
	// Fifteen digits are all that survive the factors of units, so that 100 ms and 200 ms make 0.3 s.
	if number != math.Trunc(number) {
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	}
	if units.Integer {
		number = math.Trunc(number)
	}
	text := shortest(number) + " " + units.Canonical
	return Scalar{Text: text, Amount: number, Unit: units.Canonical, Number: number, Units: units}, nil
}

func rounding(round func(float64) float64) function {
	return function{least: 1, most: 1, pure: func(arguments []any) (any, error) {
		if whole, ok := arguments[0].(int64); ok {
			return whole, nil
		}
		numbers, err := allOf[float64](arguments, "a float")
		if err != nil {
			return nil, err
		}
		if rounded := round(numbers[0]); rounded >= math.MinInt64 && rounded < math.MaxInt64 {
			return int64(rounded), nil
		}
		return nil, errOverflow
	}}
}
