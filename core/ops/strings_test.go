package ops_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
)

func TestStrings(t *testing.T) {
	const tokenizer = "com.microsoft.Tokenizer"
	grams := attributes{
		"mode": "TFIDF", "min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 1, "pool_strings": []string{"a", "b", "a", "b"},
		"ngram_counts": []int{0, 2}, "ngram_indexes": []int{2, 1, 0}, "weights": floatList(1, 10, 100),
	}
	checkValues(t, []example{
		{"broadcast", "StringConcat", 20, nil, tensors{shaped(texts("a", "b"), 2, 1), texts("", "é")}, tensors{shaped(texts("a", "aé", "b", "bé"), 2, 2)}, ""},
		{"white space", "StringSplit", 20, attributes{"maxsplit": 1}, tensors{texts("\ta\n b c ", " ")}, tensors{shaped(texts("a", "b c", "", ""), 2, 2), ints(2, 0)}, ""},
		{"numbers", "StringSplit", 20, nil, tensors{floats(1)}, nil, fault.Type},
		{"beyond ASCII", "StringNormalizer", 10, attributes{"stopwords": []string{"Été"}, "case_change_action": "UPPER"}, tensors{texts("éTÉ", "ж")}, tensors{texts("Ж")}, ""},
		{"matrix", "StringNormalizer", 10, nil, tensors{shaped(texts("a", "b"), 2, 1)}, nil, fault.Shape},
		{"alternatives", "RegexFullMatch", 20, attributes{"pattern": `a|a\p{Greek}+`}, tensors{texts("aλ", "ab")}, tensors{tensor.Of([]bool{true, false}, 2)}, ""},
		{"backreference", "RegexFullMatch", 20, attributes{"pattern": `(a)\1`}, tensors{texts("aa")}, nil, fault.Attribute},
		{"skips", "TfIdfVectorizer", 9, grams, tensors{texts("a", "a", "b", "c")}, tensors{floats(2, 10, 200)}, ""},
		{"no words", "TfIdfVectorizer", 9, grams, tensors{shaped(texts(), 1, 0)}, tensors{row(0, 0, 0)}, ""},
		{"half a gram", "TfIdfVectorizer", 9, with(grams, attributes{"ngram_counts": []int{0, 1}}), tensors{texts("a")}, nil, fault.Attribute},
		{"tokens", tokenizer, 1, attributes{"tokenexp": `\w*`, "mincharnum": 2, "pad_value": "#"}, tensors{texts("ab, c de", "")}, tensors{shaped(texts("ab", "de", "#", "#"), 2, 2)}, ""},
		{"separators", tokenizer, 1, attributes{"separators": []string{" ", "-+"}, "mark": 1}, tensors{texts("a--b  c")}, tensors{shaped(texts("\x02", "a", "b", "c", "\x03"), 1, 5)}, ""},
		{"many large patterns", tokenizer, 1, attributes{"separators": slices.Repeat([]string{"(a{999}){60}"}, 100)}, tensors{texts("a")}, nil, fault.Limit},
		{"characters", tokenizer, 1, attributes{"tokenexp": "."}, tensors{texts("é\n")}, tensors{shaped(texts("é", "\n"), 1, 2)}, ""},
		{"published values", "com.microsoft.MurmurHash3", 1, nil, tensors{texts("", "foo", "test")}, tensors{tensor.Of([]uint32{0, 0xf6a5c420, 0xba6bd213}, 3)}, ""},
		{"every digit", "Cast", 21, attributes{"to": 7}, tensors{texts("9007199254740993", " -1e2")}, tensors{ints(1<<53+1, -100)}, ""},
	})
}

func TestStringsOfARunAreReclaimed(t *testing.T) {
	g := &modelfile.Graph{}
	y := g.Op("StringConcat", nil, g.Input("x", tensor.String), g.Op("StringConcat", nil, g.Constant(texts("-")), g.Constant(texts("end"))))
	session, long := load(t, g.Output(tensor.String, y)), strings.Repeat("a", 1<<16)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for i := range 200 {
		got, err := session.Run(map[string]core.Tensor{"x": texts(fmt.Sprint(long, i))})
		if err = errors.Join(err, cases.Compare(got[y], texts(fmt.Sprint(long, i, "-end")), 0, 0)); err != nil {
			t.Fatalf("%.200v", err)
		}
	}
	runtime.GC()
	if runtime.ReadMemStats(&after); after.HeapAlloc > before.HeapAlloc+2<<20 {
		t.Errorf("the heap grew from %d to %d bytes", before.HeapAlloc, after.HeapAlloc)
	}
	runtime.KeepAlive(session)
}
