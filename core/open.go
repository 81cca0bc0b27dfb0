package core

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"ortolan/core/fault"
)

// Open is Load for a file. External data that options does not supply is read from the model's folder.
func Open(path string, options Options) (*Session, error) {
	var files openFiles
	defer files.close()
	source, err := files.open(path)
	if err != nil {
		return nil, err
	}
	model, err := DecodeWithin(source, options.Limits)
	if err != nil {
		return nil, err
	}
	external := map[string]Source{}
	for _, location := range model.ExternalFiles() {
		if external[location] = options.ExternalData[location]; external[location] != nil {
			continue
		}
		if external[location], err = files.openBeside(path, location); err != nil {
			return nil, fault.New(fault.ExternalData, "cannot open the external data file %q: %v", location, err)
		}
	}
	options.ExternalData = external
	return model.NewSession(options)
}

type openFiles []*os.File

func (o *openFiles) open(path string) (Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New(path + " is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	*o = append(*o, file)
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// openBeside follows links only within the model's folder, or within the one that the
// model itself links to, as it does in a Hugging Face cache.
func (o *openFiles) openBeside(model, location string) (Source, error) {
	resolved := []string{filepath.Dir(model), model, filepath.Join(filepath.Dir(model), filepath.FromSlash(location))}
	for i, path := range resolved {
		absolute, err := filepath.Abs(path)
		if err == nil {
			resolved[i], err = filepath.EvalSymlinks(absolute)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, folder := range []string{resolved[0], filepath.Dir(resolved[1])} {
		if route, err := filepath.Rel(folder, resolved[2]); err == nil && filepath.IsLocal(route) {
			return o.open(resolved[2])
		}
	}
	return nil, errors.New("it links outside the model's folder")
}

func (o *openFiles) close() {
	for _, file := range *o {
		_ = file.Close() // The files were only read.
	}
}
