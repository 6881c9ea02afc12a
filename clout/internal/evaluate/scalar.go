package evaluate

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

// special is a scalar of TOSCA's that JSON has no type for.
type special interface {
	original() string
	canonical() string
	// export gives the map that stands for it in a Clout.
	export() map[string]any
}

// Scalar is a number with a unit.
type Scalar struct {
	// Text is as it was written, which is Amount of Unit.
	Text   string
	Amount float64
	Unit   string
	// Number is the amount in the canonical unit of Units.
	Number float64
	Units  *model.Units
}

var scalarPattern = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\S.*?)\s*$`)

// ParseScalar reads a number and one of the units.
func ParseScalar(text string, units *model.Units) (Scalar, bool) {
	parts := scalarPattern.FindStringSubmatch(text)
	if parts == nil {
		return Scalar{}, false
	}
	amount, err := strconv.ParseFloat(parts[1], 64)
	unit := parts[2]
	if _, exact := units.Factors[unit]; !exact && units.IgnoreCase {
		for _, known := range slices.Sorted(maps.Keys(units.Factors)) {
			if strings.EqualFold(known, unit) {
				unit = known
				break
			}
		}
	}
	factor, ok := units.Factors[unit]
	number := amount * factor
	if units.Integer {
		number = math.Round(number)
	}
	return Scalar{Text: text, Amount: amount, Unit: unit, Number: number, Units: units}, ok && err == nil && !math.IsInf(number, 0)
}

func (s Scalar) number() any {
	if s.Units.Integer && math.Abs(s.Number) < math.MaxInt64 {
		return int64(s.Number)
	}
	return s.Number
}

func (s Scalar) original() string  { return s.Text }
func (s Scalar) canonical() string { return fmt.Sprint(s.number(), " ", s.Units.Canonical) }

func (s Scalar) export() map[string]any {
	return map[string]any{"$string": s.canonical(), "$number": s.number(), "$originalString": s.Text, "scalar": s.Amount, "unit": s.Unit}
}

// Version is a TOSCA version: major.minor[.fix[.qualifier[-build]]].
type Version struct {
	Text                     string
	Major, Minor, Fix, Build int64
	Qualifier                string
}

var versionPattern = regexp.MustCompile(`^(\d{1,18})\.(\d{1,18})(?:\.(\d{1,18})(?:\.(\w+)(?:-(\d{1,18}))?)?)?$`)

func parseVersion(text string) (Version, bool) {
	parts := versionPattern.FindStringSubmatch(text)
	if parts == nil {
		return Version{}, false
	}
	return Version{
		Text: text, Major: digits(parts[1]), Minor: digits(parts[2]), Fix: digits(parts[3]), Qualifier: parts[4], Build: digits(parts[5]),
	}, true
}

// digits reads what a pattern has found to be a small number or nothing.
func digits(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func (v Version) original() string  { return v.Text }
func (v Version) canonical() string { return v.Text }

func (v Version) export() map[string]any {
	return map[string]any{
		"$string": v.Text, "$originalString": v.Text, "$comparer": "tosca.comparer.version",
		"major": v.Major, "minor": v.Minor, "fix": v.Fix, "qualifier": v.Qualifier, "build": v.Build,
	}
}

// Timestamp is a date, or a date and a time, as YAML writes them.
type Timestamp struct {
	Text string
	Time time.Time
}

var timestampPattern = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)` +
	`(?:(?:[Tt]|[ \t]+)(\d\d?):([0-5]\d):([0-5]\d|60)(?:\.(\d*))?[ \t]*(?:[Zz]|([-+])([01]?\d|2[0-3])(?::([0-5]\d))?)?)?$`)

func parseTimestamp(text string) (Timestamp, bool) {
	parts := timestampPattern.FindStringSubmatch(text)
	if parts == nil {
		return Timestamp{}, false
	}
	n := func(i int) int { return int(digits(parts[i])) }
	offset := n(9)*3600 + n(10)*60
	if parts[8] == "-" {
		offset = -offset
	}
	nanoseconds := int(digits((parts[7] + "000000000")[:9]))
	minute := time.Date(n(1), time.Month(n(2)), n(3), n(4), n(5), 0, nanoseconds, time.FixedZone("", offset))
	// The time package carries what is out of range over into the next day or month.
	valid := int(minute.Month()) == n(2) && minute.Day() == n(3) && minute.Hour() == n(4)
	return Timestamp{Text: text, Time: minute.Add(time.Duration(n(6)) * time.Second)}, valid
}

func (t Timestamp) original() string  { return t.Text }
func (t Timestamp) canonical() string { return t.Time.Format(time.RFC3339Nano) }

func (t Timestamp) export() map[string]any {
	_, offset := t.Time.Zone()
	sign := ""
	if offset > 0 {
		sign = "+"
	} else if offset < 0 {
		sign, offset = "-", -offset
	}
	return map[string]any{
		"$string": t.canonical(), "$number": t.Time.UnixNano(), "$originalString": t.Text,
		"year": int64(t.Time.Year()), "month": int64(t.Time.Month()), "day": int64(t.Time.Day()),
		"hour": int64(t.Time.Hour()), "minute": int64(t.Time.Minute()), "second": int64(t.Time.Second()),
		"fraction": float64(t.Time.Nanosecond()) / 1e9,
		"tzSign":   sign, "tzHour": int64(offset / 3600), "tzMinute": int64(offset % 3600 / 60),
	}
}

// Range is a range of integers. An Upper of math.MaxInt64 is no bound.
type Range struct{ Lower, Upper int64 }

const unbounded = "UNBOUNDED"

func parseRange(data any) (Range, bool) {
	bounds, _ := data.([]any)
	if entries, ok := data.(map[string]any); ok && len(entries) == 2 {
		bounds = []any{entries["lower"], entries["upper"]}
	}
	if len(bounds) != 2 {
		return Range{}, false
	}
	if huge, ok := bounds[1].(float64); bounds[1] == unbounded || ok && huge >= math.MaxInt64 {
		bounds = []any{bounds[0], int64(math.MaxInt64)}
	}
	lower, hasLower := bounds[0].(int64)
	upper, hasUpper := bounds[1].(int64)
	return Range{lower, upper}, hasLower && hasUpper && lower <= upper
}

func (r Range) list() []any {
	if r.Upper == math.MaxInt64 {
		return []any{r.Lower, unbounded}
	}
	return []any{r.Lower, r.Upper}
}

func (r Range) original() string  { return Text(r.list()) }
func (r Range) canonical() string { return r.original() }

func (r Range) export() map[string]any {
	if r.Upper == math.MaxInt64 {
		// This is the number that Puccini has for no bound.
		return map[string]any{"lower": r.Lower, "upper": float64(math.MaxUint64)}
	}
	return map[string]any{"lower": r.Lower, "upper": r.Upper}
}

// revive turns the map that stands for a scalar in a Clout back into the scalar, and leaves another map alone.
func revive(entries map[string]any) any {
	text, ok := entries["$originalString"].(string)
	if !ok {
		return entries
	}
	if unit, ok := entries["unit"].(string); ok {
		canonical, _ := entries["$string"].(string)
		_, canonical, _ = strings.Cut(canonical, " ")
		_, whole := entries["$number"].(int64)
		amount, _ := asFloat(entries["scalar"])
		number, _ := asFloat(entries["$number"])
		return Scalar{Text: text, Amount: amount, Unit: unit, Number: number, Units: &model.Units{Canonical: canonical, Integer: whole}}
	}
	if version, ok := parseVersion(text); ok {
		return version
	}
	if timestamp, ok := parseTimestamp(text); ok {
		return timestamp
	}
	return entries
}
