package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"time"
)

// relay stands between the server and its database, and makes each round trip longer.
func relay(args []string) error {
	flags := flag.NewFlagSet("bench relay", flag.ExitOnError)
	listen := flags.String("listen", "5433", "where the server connects: PORT or HOST:PORT (loopback only)")
	database := flags.String("database", "5432", "where the database listens, like -listen")
	delay := flags.Duration("delay", 2*time.Millisecond, "how long each reply is held")
	life := flags.Duration("for", 10*time.Minute, "when to stop")
	_ = flags.Parse(args) // it exits on an error
	from, fromErr := parseLoopback(*listen)
	to, toErr := parseLoopback(*database)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", from.String())
	if err != nil {
		return err
	}
	time.AfterFunc(*life, func() { listener.Close() })
	for {
		near, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		far, err := net.Dial("tcp", to.String())
		if err != nil {
			return fmt.Errorf("-database: %w", err)
		}
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, near)
		}()
		go func() {
			defer near.Close()
			copyLate(near, far, *delay)
		}()
	}
}

// copyLate goes on reading while it waits, as a long wire would, so delays do not add up.
func copyLate(to io.Writer, from io.Reader, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	wire := make(chan packet, 1024)
	go func() {
		defer close(wire)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			wire <- packet{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
		}
	}()
	for p := range wire {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction notices a close
	}
}
