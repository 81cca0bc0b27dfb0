package pattern_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"ortolan/core/fault"
	"ortolan/core/pattern"
)

var pieces = strings.Fields(`a a b b K é λ 1 _ . . * * + ? *? {2} {1,} {0,2} {2,1} { {,2} } | | ( ( ) ) ) (?: (?i) (?i: (?s) (?m) (?-i) (?P<n> (?= ^ $
	\b \B \A \z \d \W \s \pL \PL \p{Greek} \p{^Lu} \p{Any} \p{Nope} [ [^ ] ] - [a-k] [^\d\s] [\Wa] [[:upper:]] [[:^alpha:]] [:x:] \n \x61 \x{3bb} \141 \1 \. \_ \q \Qa*\E`)

func TestAgreesWithPackageRegexp(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 1)), 0
	draw := func(from []string, most int) (text string) {
		for range random.IntN(most + 1) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	for range 30000 {
		expression := draw(pieces, 7)
		want, wantErr := regexp.Compile(expression)
		var got *pattern.Pattern
		err := fault.Try(func() { got = pattern.Compile(expression) })
		// Package regexp lets a group of flags, which does nothing, separate two repetitions.
		if err != nil && err.Code == fault.Attribute && (wantErr != nil || regexp.MustCompile(`[*+?}](\(\?-?[ism]\))+[*+?{]`).MatchString(expression)) {
			continue
		}
		if err != nil || wantErr != nil {
			t.Fatalf("%q gives %v, want %v", expression, err, wantErr)
		}
		want.Longest()
		valid++
		for range 10 {
			text := draw([]string{"a", "a", "b", "A", "k", "\u212a", "É", "λ", "1", " ", "\n", "*"}, 6)
			span := append(want.FindStringIndex(text), len(text), -1)[:2]
			start, end := got.Find(text, 0, &pattern.Budget{})
			if whole := got.Matches(text, &pattern.Budget{}); !slices.Equal(span, []int{start, end}) || whole != (start == 0 && end == len(text)) {
				t.Fatalf("%q on %q finds %d to %d, and matches: %v; want %v", expression, text, start, end, whole, span)
			}
		}
	}
	if valid < 5000 {
		t.Errorf("only %d expressions were valid", valid)
	}
}

func TestEveryCategoryAndScriptIsKnown(t *testing.T) {
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts} {
		for name, table := range tables {
			var member rune
			for !unicode.Is(table, member) {
				member++
			}
			// A string cannot hold a surrogate.
			if name != "Cs" && !pattern.Compile(`\p{`+name+`}`).Matches(string(member), &pattern.Budget{}) {
				t.Errorf("%s does not match %U", name, member)
			}
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	text := strings.Repeat("a", 20000)
	for expression, want := range map[string]fault.Code{
		"(a*)*b": "", "(a|aa)+b": "", "((a{999}){999}){999}": fault.Limit, strings.Repeat("(", 999): fault.Limit, "((a*){999}){15}": fault.Limit,
	} {
		var budget pattern.Budget
		budget.Admit(text)
		var got fault.Code
		if err := fault.Try(func() { pattern.Compile(expression).Matches(text, &budget) }); err != nil {
			got = err.Code
		}
		if got != want {
			t.Errorf("%.20q gives %q, want %q", expression, got, want)
		}
	}
}
