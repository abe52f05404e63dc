package check

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// underWay is how long a mail may take that was being sent when its person was erased.
const underWay = 10 * time.Second

func isErasure(op *history.Op) bool { return op.Kind == history.Erase || op.Kind == history.EraseBySQL }

// erasure is the person's last, or nil.
func (p *person) erasure() (last *history.Op) {
	for _, op := range p.ops(history.Erase, history.EraseBySQL) {
		last = op
	}
	return last
}

// sinceErasure reports whether the database should still know of an operation.
func (p *person) sinceErasure(op *history.Op) bool {
	return p.erasure() == nil || op.Sent().After(p.erasure().Last().Ended)
}

// judgeErasures checks that an erasure reached everything of the person.
func (p *person) judgeErasures() {
	p.judgeReports()
	last := p.erasure()
	if last == nil {
		return
	}
	for _, a := range p.attempts {
		if a.created.Before(last.Sent()) && !p.WrongTimes {
			p.fail(Erased, "attempt %s has outlasted the erasure at %s", a.id, p.clock(last.Sent()))
		}
	}
	for _, mail := range p.Mails {
		if p.attemptOf(mail) == nil && p.longestCalm(span{last.Last().Ended, mail.At}) > underWay {
			p.fail(Erased, "mail %s went long after the erasure", mail.MessageID)
		}
	}
	cameBack := slices.ContainsFunc(p.Ops, func(op *history.Op) bool { return p.sinceErasure(op) && mayStore(op, last) })
	name, _, _ := strings.Cut(p.Address, "@")
	switch {
	case cameBack:
		p.count("erased people who came back")
	case p.stored[name] != "":
		p.fail(Erased, "they are still in the table %s", p.stored[name])
	case p.Heard[history.Letters].Known || p.Final[history.Letters].Known:
		p.fail(Erased, "a provider still has them")
	default:
		p.count("erased people of whom nothing is left")
	}
}

// mayStore reports whether an operation may store an erased address again.
func mayStore(op, erasure *history.Op) bool {
	switch op.Kind {
	case history.SignUp, history.Verify, history.VerifyBySQL:
		return true
	case history.Import, history.Leave, history.Suppress:
		return erasure.Detail == history.KeepNothing
	default:
		return false
	}
}

// judgeReports wants an access report to have each mail whose link has worked since the erasure before it.
func (p *person) judgeReports() {
	var worked []*history.Mail
	for _, op := range p.Ops {
		switch {
		case isErasure(op):
			worked = nil
		case op.Kind == history.OpenLink && op.Answer == "confirm", op.Kind == history.Consume && op.Last().Status == http.StatusOK:
			worked = append(worked, op.Mail)
		case op.Kind == history.ReadReport:
			p.count("access reports")
			missing := find(worked, func(mail *history.Mail) bool { return !strings.Contains(op.Answer, mail.MessageID) })
			if missing != nil {
				p.fail(Erased, "the access report at %s lacks mail %s", p.clock(op.Sent()), missing.MessageID)
			}
		}
	}
}

var mixedName = regexp.MustCompile(history.MixedPrefix + `[0-9x]+`)

// readNames searches every column of every table for the people who may be erased. It returns a table for each that it finds.
func readNames(ctx context.Context, db *sql.DB, postgres bool) (map[string]string, error) {
	query := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if postgres {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	var tables []string
	err := eachCell(ctx, db, query, func(table []byte) { tables = append(tables, string(table)) })
	names := map[string]string{}
	for _, table := range tables {
		err = errors.Join(err, eachCell(ctx, db, fmt.Sprintf("SELECT * FROM %q", table), func(cell []byte) {
			for _, name := range mixedName.FindAll(cell, -1) {
				names[string(name)] = table
			}
		}))
	}
	return names, err
}

func eachCell(ctx context.Context, db *sql.DB, query string, use func([]byte)) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new([]byte)
	}
	for err == nil && rows.Next() {
		err = rows.Scan(cells...)
		for _, cell := range cells {
			use(*cell.(*[]byte))
		}
	}
	return errors.Join(err, rows.Err())
}
