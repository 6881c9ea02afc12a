package yamldoc

import "strings"

// maxNumberLength keeps the quadratic conversion of huge integers away. Anything longer is a string.
const maxNumberLength = 1000

// plainKind resolves an unquoted, untagged scalar.
func plainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return Float
	}
	if c := text[0]; (c < '0' || c > '9') && c != '+' && c != '-' && c != '.' || len(text) > maxNumberLength {
		return String
	}
	if digits, base := integerDigits(text); allDigits(unsigned(digits), base) {
		return Int
	}
	if isFloat(unsigned(strings.ReplaceAll(text, "_", ""))) {
		return Float
	}
	return String
}

// integerDigits splits off the base. A leading zero means octal, as file modes are written, unless
// an 8 or a 9 follows.
func integerDigits(text string) (digits string, base int) {
	text = strings.ReplaceAll(text, "_", "")
	body := unsigned(text)
	sign := text[:len(text)-len(body)]
	if len(body) < 2 || body[0] != '0' {
		return text, 10
	}
	if base, ok := map[byte]int{'x': 16, 'o': 8, 'b': 2}[body[1]]; ok && allDigits(body[2:], base) {
		return sign + body[2:], base
	}
	if allDigits(body, 8) {
		return text, 8
	}
	return text, 10
}

func unsigned(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}

func allDigits(text string, base int) bool {
	for i := range len(text) {
		if at := strings.IndexByte("0123456789abcdef", text[i]|0x20); at < 0 || at >= base || text[i] < '0' {
			return false
		}
	}
	return text != ""
}

func isFloat(text string) bool {
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		if !allDigits(unsigned(text[at+1:]), 10) {
			return false
		}
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	return allDigits(whole+fraction, 10)
}
