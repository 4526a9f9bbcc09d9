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

// A heldModel is the model in use, with the parts whose memory it shares. It may be empty.
type heldModel struct {
	manifest
	parts map[digest]*models.Model
	model *models.Model
}

func assemble(names manifest, parts map[digest]*models.Model) (*heldModel, error) {
	model := join(names, parts)
	if err := model.Check(); err != nil {
		return nil, err
	}
	return &heldModel{names, parts, model}, nil
}

func (d *Follower) restoreModel() *heldModel {
	names, err := d.cache.loadManifest()
	parts := map[digest]*models.Model{}
	for i := 0; i < len(names.parts) && err == nil; i++ {
		parts[names.parts[i]], err = d.cache.loadPart(names.parts[i])
	}
	var held *heldModel
	if err == nil {
		held, err = assemble(names, parts)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("the stored fleet model is not used", "error", err)
		}
		return &heldModel{}
	}
	return held
}

// followModels fetches the model that the access list names, whenever that is not the one in use.
func (d *Follower) followModels(ctx context.Context) {
	if model := d.Model(); model != nil {
		d.onModel(model)
	}
	for {
		list := d.held.Load()
		var err error
		switch {
		case list.sequence == 0 || list.model.equal(d.model.Load().manifest):
		case list.model.fingerprint != d.fingerprint:
			err = errors.New("the fleet's model is for another release of facegate: only the access list is applied")
		default:
			if err = d.fetch(ctx, list); errors.Is(err, errSuperseded) {
				continue
			}
		}
		if ctx.Err() != nil {
			return
		}
		d.modelProblem.set(err)
		d.reportWanted.wake()
		select {
		case <-ctx.Done():
			return
		case <-d.modelWanted:
		}
	}
}

// headStart lets the broker pass the list to other doors, and the publisher upload a changed part,
// before this door asks for that part.
const headStart = 300 * time.Millisecond

var errSuperseded = errors.New("a newer list names another model")

// fetch switches to the list's model once it has every part. A disk that fails does not stop it.
func (d *Follower) fetch(ctx context.Context, list *heldList) error {
	select {
	case <-time.After(headStart):
	case <-ctx.Done():
		return ctx.Err()
	}
	known := d.model.Load().parts
	parts := map[digest]*models.Model{}
	var unsaved error
	for i, name := range list.model.parts {
		part := cmp.Or(parts[name], known[name])
		if part == nil {
			part, _ = d.cache.loadPart(name) // from a download that was interrupted
		}
		if part == nil {
			var data []byte
			var err error
			if part, data, err = d.download(ctx, list, i); err != nil {
				return err
			}
			unsaved = cmp.Or(privatefile.Write(d.cache.path(partFile(name)), data), unsaved)
		}
		parts[name] = part
	}
	next, err := assemble(list.model, parts)
	if err != nil {
		return fmt.Errorf("refused the model: %w", err)
	}
	unsaved = cmp.Or(d.cache.saveManifest(list.model), unsaved)
	d.onModel(next.model)
	d.model.Store(next)
	slog.Info("fleet model in use", "people", len(next.model.People), "photos", next.model.PhotoCount())
	return unsaved
}

// download waits for one part. The list is published first, so the broker may still hold the
// part's predecessor. Parts come one at a time, as brokers drop what queues up for one client.
func (d *Follower) download(ctx context.Context, list *heldList, index int) (*models.Model, []byte, error) {
	envelopes, cancel := receive(ctx, d.client.SubscribeBulk, partTopic(index))
	defer cancel()
	for {
		var message broker.Message
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-d.modelWanted:
			if now := d.held.Load(); !now.model.equal(list.model) || now.key.id() != list.key.id() {
				return nil, nil, errSuperseded
			}
			continue
		case message = <-envelopes:
		}
		data, err := list.key.open(kindPart, message.Payload)
		if err == nil {
			var part *models.Model
			if part, err = decodePart(list.model.parts[index], data); err == nil {
				d.modelProblem.set(nil)
				return part, data, nil
			}
		}
		d.modelProblem.set(fmt.Errorf("refused part %d of the model: %w", index, err))
		d.reportWanted.wake()
	}
}
