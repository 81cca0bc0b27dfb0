module client

go 1.26

require github.com/Trendyol/go-triton-client v0.2.0

require (
	github.com/x448/float16 v0.8.4 // indirect
	go.uber.org/mock v0.5.0 // indirect
)
