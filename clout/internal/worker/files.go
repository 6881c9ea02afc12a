package worker

import (
	"errors"
	"io"
	"io/fs"
)

// chunk is how much of a file one answer carries.
const chunk = 1 << 20

// fileServer answers a worker's questions. A template may hold gigabytes of artifacts, so files are sent only when read.
type fileServer struct {
	files fs.FS
	// The file that is being read stays open, as long as reads go on from where the last ended.
	open   fs.File
	name   string
	offset int64
}

func (s *fileServer) answer(question *fileQuestion) *fileAnswer {
	answer := &fileAnswer{}
	err := fs.ErrNotExist
	if s.files != nil {
		err = s.fill(answer, question)
	}
	if answer.Missing = errors.Is(err, fs.ErrNotExist); err != nil {
		answer.Error = err.Error()
	}
	return answer
}

func (s *fileServer) fill(answer *fileAnswer, question *fileQuestion) error {
	add := func(info fs.FileInfo, err error) error {
		if err == nil {
			answer.Infos = append(answer.Infos, fileInfo{info.Name(), info.Size(), info.Mode()})
		}
		return err
	}
	switch question.Operation {
	case statFile:
		return add(fs.Stat(s.files, question.Name))
	case listFolder:
		entries, err := fs.ReadDir(s.files, question.Name)
		for _, entry := range entries {
			err = errors.Join(err, add(entry.Info()))
		}
		return err
	default:
		if err := s.seek(question.Name, question.Offset); err != nil {
			return err
		}
		var err error
		answer.Data, err = io.ReadAll(io.LimitReader(s.open, chunk))
		s.offset += int64(len(answer.Data))
		return err
	}
}

func (s *fileServer) seek(name string, offset int64) error {
	if s.open == nil || s.name != name || s.offset > offset {
		s.close()
		open, err := s.files.Open(name)
		if err != nil {
			return err
		}
		s.open, s.name, s.offset = open, name, 0
	}
	skipped, err := io.CopyN(io.Discard, s.open, offset-s.offset)
	s.offset += skipped
	return err
}

func (s *fileServer) close() {
	if s.open != nil {
		_ = s.open.Close() // It was only read.
		s.open = nil
	}
}

// remoteFS is the files of whichever call the worker is serving.
type remoteFS struct{ *server }

func (r remoteFS) ask(operation fileOperation, name string, offset int64) (*fileAnswer, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	r.asking.Lock()
	defer r.asking.Unlock()
	r.send(fromWorker{Question: &fileQuestion{operation, name, offset}})
	switch answer := <-r.answers; {
	case answer.Missing:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case answer.Error != "":
		return nil, errors.New(answer.Error)
	default:
		return answer, nil
	}
}

func (r remoteFS) Open(name string) (fs.File, error) {
	answer, err := r.ask(statFile, name, 0)
	if err != nil {
		return nil, err
	}
	return &remoteFile{files: r, name: name, info: answer.Infos[0]}, nil
}

type remoteFile struct {
	files   remoteFS
	name    string
	info    fileInfo
	offset  int64
	unread  []byte
	listed  bool
	entries []fs.DirEntry
}

func (f *remoteFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *remoteFile) Close() error { return nil }

func (f *remoteFile) Read(buffer []byte) (int, error) {
	if len(f.unread) == 0 && (f.offset < f.info.Length || f.info.IsDir()) {
		answer, err := f.files.ask(readFile, f.name, f.offset)
		if err != nil {
			return 0, err
		}
		f.unread, f.offset = answer.Data, f.offset+int64(len(answer.Data))
	}
	if len(f.unread) == 0 {
		return 0, io.EOF
	}
	count := copy(buffer, f.unread)
	f.unread = f.unread[count:]
	return count, nil
}

func (f *remoteFile) ReadDir(count int) ([]fs.DirEntry, error) {
	if !f.listed {
		answer, err := f.files.ask(listFolder, f.name, 0)
		if err != nil {
			return nil, err
		}
		for _, info := range answer.Infos {
			f.entries = append(f.entries, fs.FileInfoToDirEntry(info))
		}
		f.listed = true
	}
	if count > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.entries) {
		count = len(f.entries)
	}
	entries := f.entries[:count]
	f.entries = f.entries[count:]
	return entries, nil
}
