package console

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

const (
	maxFiles = 20
	// The form has a field for each column and each question.
	maxParts      = 5000
	maxFieldBytes = 1 << 20
)

// upload is the files of one request, and lasts no longer. The browser sends them
// again for the import that follows a preview, so any replica can take either.
type upload struct {
	files []transfer.File
	held  []io.Closer
}

func (u *upload) Close() {
	for _, file := range u.held {
		file.Close()
	}
}

func tooMuch() *httperror.Problem {
	return httperror.New(http.StatusRequestEntityTooLarge, "body_too_large",
		"That is too much for one import, which takes "+counted(maxFiles, "file")+" and "+
			number(sheet.MaxBytes>>30)+" GB at most. Nothing was imported.")
}

// receive fills in the visit's fields too. The form's token must come before any file.
func (u *upload) receive(v *visit) error {
	in := httplimit.NewTransfer(v.w, v.r)
	defer in.ExpectAnswer()
	if v.r.ContentLength > sheet.MaxBytes {
		return tooMuch()
	}
	v.r.Body, v.r.PostForm = http.MaxBytesReader(v.w, in, sheet.MaxBytes), url.Values{}
	err := u.readParts(v)
	switch _, ofDisk := errors.AsType[*fs.PathError](err); {
	case err == nil:
		in.Received()
		return v.checkFormToken()
	case ofDisk, errors.As(err, new(*httperror.Problem)):
		return err
	case errors.As(err, new(*http.MaxBytesError)):
		return tooMuch()
	}
	return httplimit.CutOffUpload()
}

func (u *upload) readParts(v *visit) error {
	parts, err := v.r.MultipartReader()
	if err != nil {
		return err
	}
	left := int64(maxFieldBytes)
	for range maxParts {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a body that is cut off wraps it
			return nil
		case err != nil:
			return err
		case part.FileName() == "":
			text, err := io.ReadAll(http.MaxBytesReader(v.w, part, left))
			if err != nil {
				return err
			}
			left -= int64(len(text))
			v.r.PostForm.Add(part.FormName(), string(text))
			continue
		case len(u.files) == maxFiles:
			return tooMuch()
		}
		if err := v.checkFormToken(); err != nil {
			return err
		}
		content, size, err := sheet.Hold(part)
		if err != nil {
			return err
		}
		u.files, u.held = append(u.files, transfer.File{Name: part.FileName(), Content: content, Size: size}),
			append(u.held, content)
	}
	return tooMuch()
}
