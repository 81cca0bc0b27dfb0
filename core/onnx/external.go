package onnx

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

type externalTensor struct {
	*Tensor
	location string
	// length is -1 where the data runs to the end of the file.
	offset, length int
}

func newExternal(t *Tensor, entries map[string]string) *externalTensor {
	number := func(key string, absent int) int {
		text, present := entries[key]
		if !present {
			return absent
		}
		value, err := strconv.Atoi(text)
		if err != nil || value < 0 {
			fault.Raise(fault.ExternalData, "tensor %q has the external data %s %q; expected a count of bytes", t.Name, key, text)
		}
		return value
	}
	return &externalTensor{t, confine(t.Name, entries["location"]), number("offset", 0), number("length", -1)}
}

// confine returns a location as a clean relative path. Windows reads a
// backslash as a separator, so it counts as one everywhere.
func confine(name, location string) string {
	clean := path.Clean(strings.ReplaceAll(location, `\`, "/"))
	first, _, _ := strings.Cut(clean, "/")
	if first == "" || first == "." || first == ".." || hasScheme(first) || strings.Contains(clean, "\x00") {
		fault.Raise(fault.ExternalData,
			"tensor %q has the external data location %q; expected a relative path to a file that is not outside the model's folder",
			name, location)
	}
	return clean
}

// hasScheme finds a URL or a drive. PyTorch names files after tensors, as in "onnx::Conv_1", which is neither.
func hasScheme(name string) bool {
	scheme, rest, found := strings.Cut(name, ":")
	return found && (len(scheme) == 1 || !strings.HasPrefix(rest, ":"))
}

// ExternalFiles lists the files that hold the model's external data, each once.
// They are clean, slash-separated paths inside the model's folder.
func (m *Model) ExternalFiles() []string {
	var locations []string
	seen := map[string]bool{}
	for _, t := range m.external {
		if !seen[t.location] {
			seen[t.location] = true
			locations = append(locations, t.location)
		}
	}
	return locations
}

// Complete reads the external tensors from files, which is keyed by ExternalFiles, and makes the sparse ones dense.
func (m *Model) Complete(files map[string]Source) {
	// Many tensors can name the same bytes, and a sparse one is small, so the files' sizes bound nothing.
	inFile := m.weightBytes
	for _, t := range m.external {
		m.attempt(t.Tensor, func() { t.check(files[t.location]) })
	}
	m.external = slices.DeleteFunc(m.external, func(t *externalTensor) bool { return !t.Type.Valid() })
	for _, t := range m.external {
		m.reserve(t.Tensor)
	}
	m.FileSize += m.weightBytes - inFile
	for _, t := range m.sparse {
		m.reserve(t.dense)
	}
	for _, t := range m.external {
		t.Data = tensor.AllocWeights(t.Type, t.Shape)
		readAt(files[t.location], t.Data, t.offset)
		t.NormalizeBools()
	}
	for _, t := range m.sparse {
		if t.values.Type.Valid() && t.indices.Type.Valid() {
			m.attempt(t.dense, t.densify)
		} else {
			t.dense.Type = tensor.Undefined
		}
	}
	m.external, m.sparse = nil, nil
}

func (t *externalTensor) check(file Source) {
	if file == nil {
		fault.Raise(fault.ExternalData, "tensor %q is stored in the external data file %q, which was not supplied", t.Name, t.location)
	}
	available := int(file.Size()) - t.offset
	if available < max(t.length, 0) {
		fault.Raise(fault.ExternalData, "tensor %q has %d bytes of external data at offset %d, but %q is only %d bytes long",
			t.Name, max(t.length, t.checkedSize()), t.offset, t.location, file.Size())
	}
	if t.length >= 0 {
		available = t.length
	}
	t.requirePayload("bytes of external data", available, t.checkedSize())
}
