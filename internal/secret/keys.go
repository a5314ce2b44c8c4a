package secret

import "strings"

// The shortest runs of base64 that are taken for a full line of a key: anywhere, and where a line holds nothing else.
const (
	keyWidth  = 40
	bareWidth = 16
)

var (
	keyMarker = lazily(`-----(BEGIN|END)[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----`)
	keyText   = lazily(`[\w+/=\\ \t"',]*[\w+/=]`)
	keyHeader = lazily(`^\W*(?:$|(?:Proc-Type|DEK-Info|Version|Comment): )`)
)

// keyBlocks finds the bodies of private keys, also where either marker is cut off. Lines count from 1.
func keyBlocks(lines []string, found map[int][]span) {
	for i := 0; i < len(lines); i++ {
		if !strings.Contains(lines[i], "PRIVATE KEY") {
			continue
		}
		line, body := lines[i], 0
		add := func(n, start, end int) {
			found[n+1] = append(found[n+1], span{start, end, Hit{Rule: privateKey, Description: "A private key.", Sure: true, continues: body > 0}})
			body++
		}
		markers := keyMarker().FindAllStringSubmatchIndex(line, -1)
		for m, marker := range markers {
			if line[marker[2]] == 'E' {
				if top := keyTop(lines, i); m == 0 && len(found[top+1]) == 0 {
					keyBody(lines[:i], top, false, add)
				}
				continue
			}
			end := len(line)
			if m+1 < len(markers) {
				end = markers[m+1][0]
			}
			start, stop := longestBase64(line[marker[1]:end])
			if stop-start >= keyWidth {
				// Only what a key is made of is masked, so that a false marker hides no code.
				for _, piece := range keyText().FindAllStringIndex(line[marker[1]:end], -1) {
					if piece[1]-piece[0] >= keyWidth {
						add(i, marker[1]+piece[0], marker[1]+piece[1])
					}
				}
			}
			if m+1 == len(markers) {
				keyBody(lines, i+1, stop-start >= keyWidth, add)
			}
		}
	}
}

// keyLine finds a full line of a key, within whatever source code puts around it.
func keyLine(line string) (start, end int, ok bool) {
	start, end = longestBase64(line)
	from, to := base64Extent(line)
	return start, end, end-start >= keyWidth || end-start >= bareWidth && from == start && to == end
}

// keyTop is the first of the full lines above an end marker.
func keyTop(lines []string, marker int) (top int) {
	top = marker
	for i := marker - 1; i >= 0; i-- {
		if _, _, ok := keyLine(lines[i]); ok {
			top = i
		} else if top < marker || marker-i > 2 {
			break
		}
	}
	return top
}

// keyBody adds the full lines from first on, and the short ones that end them.
func keyBody(lines []string, first int, begun bool, add func(line, start, end int)) {
	margin := ""
	for i := first; i < len(lines); i++ {
		line := lines[i]
		start, end, full := keyLine(line)
		switch {
		case keyHeader().MatchString(line):
			continue
		case full:
			begun, margin = true, line[:start]
		case begun && strings.HasPrefix(line, margin):
			start, end = len(margin), len(margin)+run(line[len(margin):], isBase64)
			if start == end || end < len(line) && !strings.ContainsRune("\\\"'`-\r", rune(line[end])) {
				return
			}
		default:
			return
		}
		if add(i, start, end); strings.Contains(line, "-----") {
			return
		}
	}
}

// base64Extent is a line without the quotes, escapes and operators that source code puts around a key's lines.
func base64Extent(line string) (start, end int) {
	start = len(line) - len(strings.TrimLeft(line, " \t\"'`#*>"))
	text := strings.TrimRight(line[start:], " \t\r")
	if quote := strings.LastIndexAny(text, "\"'`"); quote >= 0 && strings.Trim(text[quote+1:], " +,.;)\\") == "" {
		text = text[:quote]
	}
	text = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(text, `\`), `\n`), `\r`)
	return start, start + len(text)
}

func longestBase64(line string) (start, end int) {
	for i := 0; i < len(line); i++ {
		n := run(line[i:], isBase64)
		if n > end-start {
			start, end = i, i+n
		}
		i += n
	}
	return start, end
}

// strayKeyLine takes a line of nothing but random base64 for part of a key whose markers are out of sight.
func strayKeyLine(line string) []span {
	if len(line) < 60 {
		return nil
	}
	start, end := base64Extent(line)
	text := line[start:end]
	if len(text) < 60 || len(text) > 77 || run(text, isBase64) < len(text) || entropy(text) < 4.2 {
		return nil
	}
	return []span{{start, end, Hit{Rule: keyMaterial, Description: "A line that may be part of a private key."}}}
}

// Cut reports whether a piece of a line ends in what could be the start of a secret.
func Cut(piece string) bool {
	start := len(piece)
	for start > 0 && isValue(piece[start-1]) {
		start--
	}
	tail := piece[start:]
	return len(tail) >= minKnown && strings.ContainsAny(tail, "0123456789+/") || len(tail) >= keyWidth
}
