module ortolan

go 1.26

ignore (
	./.cache
	./node_modules
)

require google.golang.org/protobuf v1.36.12

require github.com/cogentcore/webgpu v0.23.0

require github.com/syumai/workers v0.31.0

require honnef.co/go/js/dom/v2 v2.0.0-20250304181735-b5e52f05e89d
