import type { KeyboardEvent, ReactNode } from 'react';
import { classes } from '../../common/classes';
import { nextIndex } from '../../common/nextIndex';
import { TextField, Untrusted } from '../../components';
import './Providers.css';

const mostShown = 200;

interface ModelFieldProps {
  label: string;
  value: string;
  onChange: (model: string) => void;
  /** Offered under the box, and narrowed by what is typed. Any other name may be typed too. */
  models: string[] | undefined;
  placeholder?: string;
  hint?: ReactNode;
  /** Holds the list's place while it has nothing to offer, so that what is below it never moves. */
  whileEmpty?: ReactNode;
}

export function ModelField({ models = [], whileEmpty, ...field }: ModelFieldProps) {
  const typed = field.value.trim().toLowerCase();
  const matching = models.includes(field.value) ? models : models.filter((name) => name.toLowerCase().includes(typed));
  const shown = matching.slice(0, mostShown);
  const tabStop = Math.max(shown.indexOf(field.value), 0);

  function move(event: KeyboardEvent<HTMLElement>) {
    const buttons = [...event.currentTarget.querySelectorAll('button')];
    const current = buttons.findIndex((button) => button === document.activeElement);
    const next = buttons[nextIndex(event.key, current, buttons.length, 'vertical') ?? -1];
    if (!next) return;
    event.preventDefault();
    next.focus();
  }

  const steady = whileEmpty !== undefined;
  const list = (steady || shown.length > 0) && (
    <div className={classes('model-list', steady && 'model-list-steady')} role="group" aria-label="The provider’s models" onKeyDown={move}>
      {shown.length === 0 && <p className="field-note">{whileEmpty}</p>}
      {shown.map((name, index) => (
        <button
          key={name}
          type="button"
          aria-pressed={name === field.value}
          tabIndex={index === tabStop ? 0 : -1}
          onClick={() => field.onChange(name)}
        >
          <Untrusted text={name} />
        </button>
      ))}
      {matching.length > mostShown && <p className="field-note">Type part of a name to see the others.</p>}
    </div>
  );
  return <TextField {...field} below={list} />;
}
