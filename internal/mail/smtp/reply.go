package smtp

import (
	"bufio"
	"errors"
	"fmt"
	"net/textproto"
	"strconv"
	"strings"
)

// maxReply bounds memory. A line may have 512 bytes (RFC 5321, 4.5.3.1.5),
// and the reader's buffer allows eight times that.
const maxReply = 64 << 10

var errLongReply = errors.New("the server's reply is too long")

// reply has its lines joined by "\n", without their codes. As an error, it is one that was not expected.
type reply = textproto.Error

// readReply replaces textproto's reader, which has no size limit and wrongly
// refuses a code without text (RFC 5321, 4.2).
func readReply(from *bufio.Reader) (reply, error) {
	var lines []string
	for size := 0; ; {
		raw, err := from.ReadSlice('\n')
		size += len(raw)
		if size > maxReply || errors.Is(err, bufio.ErrBufferFull) {
			return reply{}, errLongReply
		} else if err != nil {
			return reply{}, err
		}
		line := strings.TrimRight(string(raw), "\r\n")
		code, hasCode := codeOf(line)
		switch {
		case hasCode:
			lines = append(lines, line[min(4, len(line)):])
		case lines == nil:
			return reply{}, fmt.Errorf("the server's reply is not SMTP: %q", line)
		default:
			lines = append(lines, line) // some servers leave line breaks in their text
		}
		if hasCode && !strings.HasPrefix(line[3:], "-") {
			return reply{Code: code, Msg: strings.Join(lines, "\n")}, nil
		}
	}
}

func codeOf(line string) (code int, ok bool) {
	if len(line) < 3 || len(line) > 3 && line[3] != ' ' && line[3] != '-' {
		return 0, false
	}
	code, err := strconv.Atoi(line[:3])
	return code, err == nil && code >= 200 && code < 600
}
