package deploy

import (
	"slices"

	"keyward/backend/adf"
	"keyward/backend/merge"
)

// A push merges two thin copies, which leave out what the agent has lived and the files that are alike
// on both sides. So its cost follows the change, and not the agent's size.

// buckets divide the files by their paths, so that only the stamps near a difference are sent.
const buckets = 256

// fileSurvey is what the near side says of its files.
type fileSurvey struct {
	// UpTo is the size of the largest file whose stamp covers its content.
	UpTo int64
	// Buckets has a digest for each.
	Buckets []byte
}

// stamped is an agent's files, by the digests of their paths.
type stamped struct {
	fileSurvey
	files map[adf.Digest]adf.FileStamp
	// listed has each bucket's paths and stamps, in turn.
	listed [buckets][]adf.Digest
	// code are the files that a receipt covers, without which no copy can be judged.
	code []adf.Digest
}

func surveyFiles(reader *adf.Reader, upTo int64) (*stamped, error) {
	snapshot, err := reader.Snapshot()
	if err != nil {
		return nil, err
	}
	stamps, err := reader.FileStamps(upTo)
	s := &stamped{fileSurvey: fileSurvey{UpTo: upTo}, files: map[adf.Digest]adf.FileStamp{}}
	for _, file := range snapshot.Code {
		s.code = append(s.code, adf.DigestOf([]byte(file.Path)))
	}
	for _, stamp := range stamps {
		path := adf.DigestOf([]byte(stamp.Path))
		s.files[path], s.listed[path[0]] = stamp, append(s.listed[path[0]], path, stamp.Digest)
	}
	for _, bucket := range s.listed {
		digest := adf.DigestOf(joined(bucket))
		s.Buckets = append(s.Buckets, digest[:]...)
	}
	return s, err
}

// unlike gives the list of each bucket that differs from the other side's.
func (s *stamped) unlike(other *fileSurvey) map[byte][]byte {
	own, others, lists := split(s.Buckets), split(other.Buckets), map[byte][]byte{}
	for n, bucket := range s.listed {
		if n >= len(others) || own[n] != others[n] {
			lists[byte(n)] = joined(bucket)
		}
	}
	return lists
}

// choose picks the files that both thin copies must have: those that differ, and all code.
// One that only the far side has, and that this side has never had, stays as it is in any case.
func (s *stamped) choose(other opening, versions map[adf.Item]merge.Version) []adf.Digest {
	chosen, hadOnce := slices.Concat(s.code, split(other.Code)), map[adf.Digest]bool{}
	for item := range versions {
		if item.Kind == adf.FileItem {
			hadOnce[adf.DigestOf([]byte(item.Name))] = true
		}
	}
	for n, list := range other.Stamps {
		alike := map[adf.Digest]bool{}
		for pair := range slices.Chunk(split(list), 2) {
			own, here := s.files[pair[0]]
			if alike[pair[0]] = here && own.Digest == pair[len(pair)-1]; !here && hadOnce[pair[0]] {
				chosen = append(chosen, pair[0])
			}
		}
		for pair := range slices.Chunk(s.listed[n], 2) {
			if !alike[pair[0]] {
				chosen = append(chosen, pair[0])
			}
		}
	}
	return chosen
}

// idsOf is never nil, which would stand for all rows.
func (s *stamped) idsOf(paths []adf.Digest) []int64 {
	ids := []int64{}
	for _, path := range paths {
		if file, found := s.files[path]; found {
			ids = append(ids, file.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func allRows(reader *adf.Reader, tables []adf.RawTable) (sources []rowSource) {
	for _, table := range tables {
		sources = append(sources, func(ids []int64, visit func(int64, adf.RawRow) error) error {
			return reader.EachRaw(table.Name, ids, visit)
		})
	}
	return sources
}

// decidedRows has only these files, or all of them if files is nil.
func decidedRows(reader *adf.Reader, tables []adf.RawTable, files []int64) []rowSource {
	sources := allRows(reader, tables)
	for i, table := range tables {
		switch whole := sources[i]; {
		case table.Lived():
			sources[i] = func([]int64, func(int64, adf.RawRow) error) error { return nil }
		case table.HoldsFiles():
			sources[i] = whole.only(func() ([]int64, error) { return files, nil })
		case table.HoldsDeletions():
			sources[i] = whole.only(reader.TimerDeletions)
		}
	}
	return sources
}

func (whole rowSource) only(counted func() ([]int64, error)) rowSource {
	return func(ids []int64, visit func(int64, adf.RawRow) error) (err error) {
		if ids == nil {
			ids, err = counted()
		}
		if err != nil {
			return err
		}
		return whole(ids, visit)
	}
}

// copyRows makes a scratch file of this side's rows.
func copyRows(path string, tables []adf.RawTable, sources []rowSource) error {
	return adf.BuildReplica(path, tables, func(replica *adf.Replica) error {
		for table, source := range sources {
			if err := source(nil, func(id int64, row adf.RawRow) error { return replica.Add(table, id, row) }); err != nil {
				return err
			}
		}
		return nil
	})
}
