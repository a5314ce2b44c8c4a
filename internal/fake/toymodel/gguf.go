package toymodel

import "encoding/binary"

// The format is version 3 of https://github.com/ggml-org/ggml/blob/master/docs/gguf.md.
const (
	version   = 3
	alignment = 32

	typeUint32  = 4
	typeInt32   = 5
	typeFloat32 = 6
	typeString  = 8
	typeArray   = 9

	tensorOfFloat32 = 0
)

// entry is one item of metadata.
type entry struct {
	key   string
	value any
}

// tensor holds its values row by row. Its shape starts with the length of a row.
type tensor struct {
	name   string
	shape  []int
	values []float32
}

func encode(metadata []entry, tensors []tensor) []byte {
	head := put([]byte("GGUF"), uint32(version), uint64(len(tensors)), uint64(len(metadata)))
	for _, e := range metadata {
		head = putTyped(put(head, e.key), e.value)
	}
	var data []byte
	for _, t := range tensors {
		head = put(head, t.name, uint32(len(t.shape)))
		for _, size := range t.shape {
			head = put(head, uint64(size))
		}
		head = put(head, uint32(tensorOfFloat32), uint64(len(data)))
		data = pad(put(data, t.values))
	}
	return append(pad(head), data...)
}

// putTyped appends a value of metadata after its type.
func putTyped(b []byte, value any) []byte {
	switch v := value.(type) {
	case uint32:
		return put(b, uint32(typeUint32), v)
	case float32:
		return put(b, uint32(typeFloat32), v)
	case []int32:
		return put(b, uint32(typeArray), uint32(typeInt32), uint64(len(v)), v)
	case []float32:
		return put(b, uint32(typeArray), uint32(typeFloat32), uint64(len(v)), v)
	case []string:
		b = put(b, uint32(typeArray), uint32(typeString), uint64(len(v)))
		for _, text := range v {
			b = put(b, text)
		}
		return b
	}
	return put(b, uint32(typeString), value.(string))
}

// put appends strings, and numbers of a fixed size.
func put(b []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			b = append(put(b, uint64(len(text))), text...)
			continue
		}
		var err error
		if b, err = binary.Append(b, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return b
}

func pad(b []byte) []byte {
	return append(b, make([]byte, (alignment-len(b)%alignment)%alignment)...)
}
