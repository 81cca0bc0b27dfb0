module ortolan

go 1.26

ignore (
	./.cache
	./node_modules
)

require google.golang.org/protobuf v1.36.12

require github.com/cogentcore/webgpu v0.23.0

require github.com/syumai/workers v0.31.0
