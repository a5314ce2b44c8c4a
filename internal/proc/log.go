package proc

import (
	"bytes"
	"fmt"
)

// log keeps the start and the end of a stream, limit bytes in all.
type log struct {
	limit      int
	total      int
	head, tail []byte
}

func (l *log) Write(p []byte) (int, error) {
	l.total += len(p)
	n := min(len(p), l.limit/2-len(l.head))
	l.head = append(l.head, p[:n]...)
	l.tail = append(l.tail, p[n:]...)
	if len(l.tail) > 2*l.limit {
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-l.limit:]...)
	}
	return len(p), nil
}

// String cuts only between lines, since half a key would escape masking.
func (l *log) String() string {
	if l.total <= l.limit {
		return string(l.head) + string(l.tail)
	}
	head := l.head[:bytes.LastIndexByte(l.head, '\n')+1]
	_, tail, _ := bytes.Cut(l.tail[len(l.tail)-l.limit/2:], []byte("\n"))
	return fmt.Sprintf("%s[%d bytes left out]\n%s", head, l.total-len(head)-len(tail), tail)
}
