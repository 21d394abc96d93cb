package postgrestest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the usual id of the user and the group without rights.
const nobody = 65534

// confine makes the command end with the thread that starts it, so that a test which crashes leaves no server.
// PostgreSQL will not run as root, so root hands the command and its folder to nobody.
func confine(command *exec.Cmd, folder string) error {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return nil
	}
	command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(folder, nobody, nobody)
}
