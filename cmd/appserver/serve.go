package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/appserver/appserver/internal/server"
)

// shutdownPatience bounds a shutdown that a stuck client or child would hold up.
const shutdownPatience = 5 * time.Second

func serveCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "app-server",
		Short: "Serve the app-server protocol",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options, err := g.serverOptions()
			if err != nil {
				return err
			}
			serveStdio(command.Context(), server.New(options))
			return nil
		},
	}
	flags := command.Flags()
	flags.String("listen", "stdio://", "where to serve")
	flags.Bool("analytics-default-enabled", false, "accepted for Codex's clients; there is no telemetry")
	_ = flags.MarkHidden("analytics-default-enabled") // it fails only for an unknown flag
	return command
}

// stdio is the connection to the process that started us. Closing it only says so, since a read of
// stdin cannot be interrupted.
type stdio struct{ closed func() }

func (stdio) Read(data []byte) (int, error)  { return os.Stdin.Read(data) }
func (stdio) Write(data []byte) (int, error) { return os.Stdout.Write(data) }

func (s stdio) Close() error {
	s.closed()
	return nil
}

func serveStdio(ctx context.Context, s *server.Server) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.ServeAlone(stdio{closed: stop})
	awaitShutdown(ctx, s)
}

// awaitShutdown closes the server once ctx ends or a signal says to.
func awaitShutdown(ctx context.Context, s *server.Server) {
	// A broken pipe must be an error from the write, not the end of the process with turns unsaved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	<-ctx.Done()
	stop()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		s.Close()
	}()
	select {
	case <-closed:
	case <-time.After(shutdownPatience):
	}
}
