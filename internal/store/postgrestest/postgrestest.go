// Package postgrestest runs a PostgreSQL of its own in a temporary folder, for tests and the load test.
// It needs initdb and postgres on PATH, and is reached only through a socket in that folder.
package postgrestest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
)

// Cluster is a PostgreSQL server with its files.
type Cluster struct {
	folder    string
	settings  []string
	process   *exec.Cmd
	ended     chan error
	databases int
}

// New makes a cluster and starts it, with settings such as "fsync=off". The caller must Remove it.
func New(settings ...string) (*Cluster, error) {
	folder, err := os.MkdirTemp("", "postgres-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{folder: folder, settings: settings}
	runtime.LockOSThread() // see confine
	defer runtime.UnlockOSThread()
	initdb, err := c.command("initdb", "--no-sync", "--auth=trust", "--username=mastery", "--encoding=UTF8", "--locale=C")
	if err == nil {
		if output, failure := initdb.CombinedOutput(); failure != nil {
			err = fmt.Errorf("initdb: %w: %s", failure, output)
		}
	}
	if err == nil {
		err = c.Start()
	}
	if err != nil {
		return nil, errors.Join(err, c.Remove())
	}
	return c, nil
}

func (c *Cluster) command(program string, args ...string) (*exec.Cmd, error) {
	command := exec.Command(program, append(args, "-D", filepath.Join(c.folder, "data"))...)
	command.Dir = c.folder
	return command, confine(command, c.folder)
}

// Start returns once the server takes connections.
func (c *Cluster) Start() error {
	args := []string{"-k", c.folder, "-p", "5432", "-c", "listen_addresses="}
	for _, setting := range c.settings {
		args = append(args, "-c", setting)
	}
	process, err := c.command("postgres", args...)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.folder, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process.Stderr = log
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // see confine
		started <- process.Start()
		ended <- process.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	c.process, c.ended = process, ended
	for deadline := time.Now().Add(time.Minute); len(c.ended) == 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err = c.run("SELECT 1"); err == nil {
			return nil
		}
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("postgres did not start: %w: %s", err, said)
}

// Stop ends every session and then the server. Start brings it back.
func (c *Cluster) Stop() {
	if c.process != nil {
		_ = c.process.Process.Signal(os.Interrupt)
		<-c.ended
		c.process = nil
	}
}

// Remove stops the server and deletes its files.
func (c *Cluster) Remove() error {
	c.Stop()
	return os.RemoveAll(c.folder)
}

// NewDatabase returns the URL of an empty database.
func (c *Cluster) NewDatabase() (string, error) {
	c.databases++
	name := fmt.Sprint("test", c.databases)
	// A schema is as empty, and far cheaper to make.
	return c.url() + "&search_path=" + name, c.run("CREATE SCHEMA " + name)
}

func (c *Cluster) url() string {
	return "postgres://mastery@/postgres?port=5432&host=" + url.QueryEscape(c.folder)
}

func (c *Cluster) run(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, c.url())
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
