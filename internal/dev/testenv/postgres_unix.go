//go:build unix

package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// PostgresPassword is that of every role on a [Postgres].
const PostgresPassword = "dummy-s3cret"

// Postgres is a real server on loopback, with default settings and a folder of its own.
type Postgres struct {
	t              testing.TB
	bin, dir, port string
	user           *syscall.Credential // set under root, as whom the server will not run
	databases      atomic.Int32

	server *exec.Cmd
	exited chan error
}

// StartPostgres starts a server, which stops when the test ends.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{t: t, port: freePort(t)}
	var err error
	p.bin, err = filepath.EvalSymlinks(Peer(t, "postgres", "server", "bin"))
	p.check(err)
	p.dir, err = os.MkdirTemp("", "tokpare-postgres") //nolint:usetesting // another user cannot reach a TempDir
	p.check(err)
	t.Cleanup(func() {
		p.Crash()
		_ = os.RemoveAll(p.dir)
	})
	p.check(os.WriteFile(filepath.Join(p.dir, "password"), []byte(PostgresPassword), 0o644))
	if os.Geteuid() == 0 {
		const nobody = 65534
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		p.check(os.Chown(p.dir, nobody, nobody))
	}
	p.run("initdb", "--no-sync", "--username=admin", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "data")
	p.Start()
	return p
}

func (p *Postgres) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.Env = p.dir, []string{"HOME=" + p.dir, "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	return cmd
}

func (p *Postgres) run(name string, args ...string) string {
	p.t.Helper()
	out, err := p.command(name, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(bytes.TrimSpace(out))
}

// Start starts the server again, and waits until it takes connections.
func (p *Postgres) Start() {
	p.t.Helper()
	var log bytes.Buffer
	server, exited := p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", ""), make(chan error, 1)
	server.Stderr = &log
	p.check(server.Start())
	go func() { exited <- server.Wait() }()
	for p.command("pg_isready", "-h", "127.0.0.1", "-p", p.port, "-U", "admin").Run() != nil {
		select {
		case err := <-exited:
			p.t.Fatalf("postgres did not start: %v\n%s", err, &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
	p.server, p.exited = server, exited
}

// Crash stops the server at once, so that it has to recover from its log.
func (p *Postgres) Crash() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT) // it may have ended by itself
		<-p.exited
		p.server = nil
	}
}

// URL returns the address of a database for a role. The superuser is admin.
func (p *Postgres) URL(role, database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%s/%s?sslmode=disable", role, PostgresPassword, p.port, database)
}

// NewDatabase returns the superuser's address of a new, empty database.
func (p *Postgres) NewDatabase() string {
	p.t.Helper()
	name := fmt.Sprint("test", p.databases.Add(1))
	p.SQL(p.URL("admin", "postgres"), "CREATE DATABASE "+name)
	return p.URL("admin", name)
}

// SQL runs statements in psql, each in a transaction of its own, and returns their rows.
func (p *Postgres) SQL(url string, statements ...string) string {
	p.t.Helper()
	args := []string{"--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--dbname", url}
	for _, statement := range statements {
		args = append(args, "--command", statement)
	}
	return p.run("psql", args...)
}
