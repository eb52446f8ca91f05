import type { LucideIcon } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { classes } from '../common/classes';
import './Choices.css';

interface ToggleProps {
  label: ReactNode;
  description?: ReactNode;
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
  autoFocus?: boolean;
}

function ChoiceText({ label, description }: { label: ReactNode; description?: ReactNode }) {
  return (
    <div className="choice-text">
      <div className="choice-label">{label}</div>
      {description && <div className="muted small">{description}</div>}
    </div>
  );
}

export function Checkbox({ label, description, onChange, ...input }: ToggleProps) {
  return (
    <label className="choice">
      <input type="checkbox" className="checkbox" onChange={(event) => onChange(event.target.checked)} {...input} />
      <ChoiceText label={label} description={description} />
    </label>
  );
}

/** For a setting that takes effect at once; in a form, use Checkbox. */
export function Switch(props: ToggleProps & { label: string; hideLabel?: boolean }) {
  const { label, hideLabel, description, onChange, ...input } = props;
  return (
    <label className="choice choice-switch" title={hideLabel ? label : undefined} aria-label={label}>
      {!hideLabel && <ChoiceText label={label} description={description} />}
      <input
        type="checkbox"
        role="switch"
        className="switch"
        aria-label={label}
        onChange={(event) => onChange(event.target.checked)}
        {...input}
      />
    </label>
  );
}

interface RadioCardsProps<Value extends string> {
  label: string;
  value: Value | undefined;
  onChange: (value: Value) => void;
  /** Sets them out in two columns. */
  paired?: boolean;
  options: { value: Value; label: ReactNode; description?: ReactNode; icon?: LucideIcon; disabled?: boolean }[];
}

export function RadioCards<Value extends string>({ label, value, onChange, options, paired }: RadioCardsProps<Value>) {
  const name = useId();
  return (
    <div className={classes('radio-cards', paired && 'radio-cards-paired')} role="radiogroup" aria-label={label}>
      {options.map(({ icon: Icon, ...option }) => (
        <label key={option.value} className="choice radio-card" data-checked={option.value === value}>
          {Icon && <Icon size={20} />}
          <ChoiceText label={option.label} description={option.description} />
          <input
            type="radio"
            className="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
        </label>
      ))}
    </div>
  );
}
