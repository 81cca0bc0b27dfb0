// Client calls every endpoint through Trendyol's Triton client, and prints what that understood as JSON.
//
//	client HOST TOKEN
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"

	"github.com/Trendyol/go-triton-client/base"
	triton "github.com/Trendyol/go-triton-client/client/http"
	"github.com/Trendyol/go-triton-client/options"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func input(name, datatype string, data any, binary bool, shape ...int64) base.InferInput {
	in := triton.NewInferInput(name, datatype, shape, nil)
	return must(in, in.SetData(data, binary))
}

// bearer adds the token to every request, because the client's Infer ignores the headers in its options.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func main() {
	ctx, get := context.Background(), &options.Options{}
	client := must(triton.NewClient(os.Args[1], false, 60, 60, false, false, &http.Client{Transport: bearer(os.Args[2])}, nil))
	infer := func(model string, inputs ...base.InferInput) (base.InferResult, error) {
		return client.Infer(ctx, model, "1", inputs, nil, nil)
	}
	result := must(infer("arithmetic", input("a", "FP32", []float32{1, 2, 3, 4}, true, 2, 2), input("b", "FP32", []float32{10, 20}, false, 2)))
	_, refusal := infer("pick", input("index", "INT64", []int64{3}, true, 1))
	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{
		"live":       must(client.IsServerLive(ctx, get)),
		"ready":      must(client.IsServerReady(ctx, get)),
		"modelReady": must(client.IsModelReady(ctx, "arithmetic", "", get)),
		"otherReady": must(client.IsModelReady(ctx, "other", "", get)),
		"server":     must(client.GetServerMetadata(ctx, get)),
		"model":      must(client.GetModelMetadata(ctx, "arithmetic", "1", get)),
		"shape":      must(result.GetShape("sum")),
		"sum":        must(result.AsFloat32Slice("sum")),
		"product":    must(result.AsFloat32Slice("product")),
		"refusal":    refusal.Error(),
	}))
}
