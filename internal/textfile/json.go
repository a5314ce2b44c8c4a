package textfile

import "fmt"

// CheckJSON refuses a text with more than limit objects, or items of lists.
// Decoding makes a whole struct of each, even of a stray 0, so size alone does not bound its memory.
func CheckJSON(text []byte, limit int) error {
	const decodersDepth = 10000
	var open []byte
	objects, items, quoted := 0, 0, false
	for i := 0; i < len(text) && len(open) <= decodersDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{':
			open, objects = append(open, c), objects+1
		case c == '[':
			open = append(open, c)
		case len(open) == 0:
		case c == '}' || c == ']':
			open = open[:len(open)-1]
		case c == ',' && open[len(open)-1] == '[':
			items++
		}
		if max(objects, items) > limit {
			return fmt.Errorf("it holds more than the limit of %d objects or items of lists", limit)
		}
	}
	return nil
}
