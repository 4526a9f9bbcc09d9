package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"facegate/daemon/broker"
	"facegate/internal/privatefile"
	"facegate/models"
)

// An activeModel is the model in use, with the parts whose memory it shares. It may be empty.
type activeModel struct {
	manifest
	parts   map[digest]*models.Model
	model   *models.Model
	unsaved error // why the disk lacks it
}

func assemble(names manifest, parts map[digest]*models.Model) (*activeModel, error) {
	model := join(names, parts)
	if err := model.Check(); err != nil {
		return nil, err
	}
	return &activeModel{manifest: names, parts: parts, model: model}, nil
}

func (f *Follower) restoreModel() *activeModel {
	names, err := f.cache.loadManifest()
	parts := map[digest]*models.Model{}
	for i := 0; i < len(names.parts) && err == nil; i++ {
		parts[names.parts[i]], err = f.cache.loadPart(names.parts[i])
	}
	var held *activeModel
	if err == nil {
		held, err = assemble(names, parts)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("the stored fleet model is not used", "error", err)
		}
		return &activeModel{}
	}
	return held
}

// followModels fetches the model that the access list names, whenever that is not the one in use.
func (f *Follower) followModels(ctx context.Context) {
	if model := f.Model(); model != nil {
		f.onModel(model)
	}
	for {
		list, held := f.list.Load(), f.model.Load()
		var err error
		switch {
		case !list.inForce():
		// A model that the disk refused is fetched again once the disk has taken a list.
		case list.model.equal(held.manifest) && (held.unsaved == nil || !list.copy.stored.Load()):
			err = held.unsaved
		case list.model.fingerprint != f.fingerprint:
			err = errors.New("the fleet's model is for another release of facegate: only the access list is applied")
		default:
			if err = f.fetch(ctx, list); errors.Is(err, errSuperseded) {
				continue
			}
		}
		if ctx.Err() != nil {
			return
		}
		f.modelProblem.set(err)
		f.reportWanted.Send()
		select {
		case <-ctx.Done():
			return
		case <-f.modelWanted:
		}
	}
}

// fetchDelay lets the broker pass the list to other doors, and the publisher upload a changed part,
// before this door asks for that part.
const fetchDelay = 300 * time.Millisecond

var errSuperseded = errors.New("a newer list names another model")

// fetch switches to the list's model once it has every part. A disk that fails does not stop it.
func (f *Follower) fetch(ctx context.Context, list *activeList) error {
	select {
	case <-time.After(fetchDelay):
	case <-ctx.Done():
		return ctx.Err()
	}
	known := f.model.Load().parts
	if f.model.Load().unsaved != nil {
		known = nil
	}
	parts := map[digest]*models.Model{}
	unsaved := privatefile.MkdirAll(string(f.cache))
	for i, name := range list.model.parts {
		part := cmp.Or(parts[name], known[name])
		if part == nil {
			part, _ = f.cache.loadPart(name) // from a download that was interrupted
		}
		if part == nil {
			var data []byte
			var err error
			if part, data, err = f.download(ctx, list, i); err != nil {
				return err
			}
			unsaved = cmp.Or(privatefile.Write(f.cache.path(partFile(name)), data), unsaved)
		}
		parts[name] = part
	}
	next, err := assemble(list.model, parts)
	if err != nil {
		return fmt.Errorf("refused the model: %w", err)
	}
	f.onModel(next.model)
	next.unsaved = cmp.Or(f.cache.saveManifest(list.model), unsaved)
	f.model.Store(next)
	slog.Info("fleet model in use", "people", len(next.model.People), "photos", next.model.PhotoCount())
	return next.unsaved
}

// download waits for one part. The list is published first, so the broker may still hold the
// part's predecessor. Parts come one at a time, as brokers drop what queues up for one client.
func (f *Follower) download(ctx context.Context, list *activeList, index int) (*models.Model, []byte, error) {
	envelopes, cancel := receive(ctx, f.client.SubscribeBulk, partTopic(index))
	defer cancel()
	for {
		var message broker.Message
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-f.modelWanted:
			if now := f.list.Load(); !now.model.equal(list.model) || now.key.id() != list.key.id() {
				return nil, nil, errSuperseded
			}
			continue
		case message = <-envelopes:
		}
		data, err := list.key.open(kindPart, message.Payload)
		if err == nil {
			var part *models.Model
			if part, err = decodePart(list.model.parts[index], data); err == nil {
				f.modelProblem.set(nil)
				return part, data, nil
			}
		}
		f.modelProblem.set(fmt.Errorf("refused part %d of the model: %w", index, err))
		f.reportWanted.Send()
	}
}
