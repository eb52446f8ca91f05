import { ChevronDown, type LucideIcon } from 'lucide-react';
import { useId, type ComponentProps, type ReactNode } from 'react';
import { classes } from '../common/classes';
import './TextField.css';
import { escapeInvisible } from './Untrusted';

/** Keeps the system from correcting, remembering or translating what is typed. */
const verbatimInput = {
  autoComplete: 'off',
  autoCorrect: 'off',
  autoCapitalize: 'off',
  spellCheck: false,
  translate: 'no',
} as const;

interface FieldProps {
  label: string;
  hideLabel?: boolean;
  value: string;
  onChange: (value: string) => void;
  hint?: ReactNode;
  error?: ReactNode;
  mono?: boolean;
  icon?: LucideIcon;
  /** Buttons inside the right edge. */
  trailing?: ReactNode;
  /** Shown between the box and its hint. */
  below?: ReactNode;
}

type PropsFor<Tag extends 'input' | 'textarea' | 'select'> = FieldProps & Omit<ComponentProps<Tag>, keyof FieldProps>;

export type TextFieldProps = PropsFor<'input'>;

/** Splits props into those of the control and a function that puts the label and notes around it. */
function useField<Props extends FieldProps & { autoFocus?: boolean }>(props: Props) {
  const { label, hideLabel, onChange, hint, error, mono, icon: Icon, trailing, below, ...rest } = props;
  const id = useId();
  const note = error || hint;
  const control = {
    ...verbatimInput,
    ...rest,
    id,
    className: classes('field-input', mono && 'mono'),
    'aria-label': hideLabel ? label : undefined,
    'aria-invalid': Boolean(error),
    'aria-describedby': note ? `${id}-note` : undefined,
    'data-autofocus': props.autoFocus || undefined,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  const frame = (input: ReactNode) => (
    <div className={classes('field', Boolean(error) && 'field-invalid')}>
      {!hideLabel && <label htmlFor={id}>{label}</label>}
      <div className="field-box">
        {Icon && <Icon size={15} />}
        {input}
        {trailing}
      </div>
      {below}
      {note && (
        <p id={`${id}-note`} className="field-note" role={error ? 'alert' : undefined}>
          {note}
        </p>
      )}
    </div>
  );
  return { control, frame };
}

export function TextField(props: TextFieldProps) {
  const { control, frame } = useField(props);
  return frame(<input {...control} />);
}

export function TextArea(props: PropsFor<'textarea'>) {
  const { control, frame } = useField(props);
  return frame(<textarea rows={4} {...control} />);
}

type SelectFieldProps = Omit<PropsFor<'select'>, 'children'> & { options: (readonly [value: string, words: string])[] };

export function SelectField({ options, ...props }: SelectFieldProps) {
  const { control, frame } = useField({ ...props, trailing: <ChevronDown size={15} className="field-chevron" /> });
  return frame(
    <select {...control}>
      {options.map(([value, words]) => (
        <option key={value} value={value}>
          {escapeInvisible(words)}
        </option>
      ))}
    </select>,
  );
}
