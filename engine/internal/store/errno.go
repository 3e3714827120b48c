package store

import "strconv"

// Errno is a WASI error number.
type Errno uint16

// The errors that the engine gives.
const (
	OK           Errno = 0
	EACCES       Errno = 2
	EAGAIN       Errno = 6
	EBADF        Errno = 8
	EBUSY        Errno = 10
	EDQUOT       Errno = 19
	EEXIST       Errno = 20
	EFBIG        Errno = 22
	EILSEQ       Errno = 25
	EINTR        Errno = 27
	EINVAL       Errno = 28
	EIO          Errno = 29
	EISDIR       Errno = 31
	ELOOP        Errno = 32
	EMFILE       Errno = 33
	EMLINK       Errno = 34
	ENAMETOOLONG Errno = 37
	ENFILE       Errno = 41
	ENOENT       Errno = 44
	ENOMEM       Errno = 48
	ENOSPC       Errno = 51
	ENOSYS       Errno = 52
	ENOTDIR      Errno = 54
	ENOTEMPTY    Errno = 55
	ENOTSOCK     Errno = 57
	ENOTSUP      Errno = 58
	EPERM        Errno = 63
	EROFS        Errno = 69
	ESPIPE       Errno = 70
	ETXTBSY      Errno = 74
	EXDEV        Errno = 75
	ENOTCAPABLE  Errno = 76
)

var errnoText = map[Errno]string{
	OK: "no error", EACCES: "permission denied", EBADF: "bad descriptor", EBUSY: "in use", EDQUOT: "quota exceeded",
	EEXIST: "it already exists", EINVAL: "invalid argument", EIO: "input/output error", EISDIR: "it is a folder",
	ELOOP: "too many links", EMFILE: "too many open files", ENAMETOOLONG: "the name is too long",
	ENOENT: "no such file or folder", ENOSPC: "no space left", ENOTDIR: "not a folder",
	ENOTEMPTY: "the folder is not empty", ENOTSUP: "not supported on this system", EPERM: "not permitted",
	EROFS: "read-only", EXDEV: "on another mount",
}

func (e Errno) String() string {
	if text, ok := errnoText[e]; ok {
		return text
	}
	return "WASI error " + strconv.Itoa(int(e))
}
