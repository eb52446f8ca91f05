import { Eye, EyeOff } from 'lucide-react';
import { useState } from 'react';
import { useAction } from '../common/useAction';
import { Button, IconButton } from './Button';
import { TextField, type TextFieldProps } from './TextField';
import './PasswordField.css';

interface PasswordFieldProps extends Omit<TextFieldProps, 'type' | 'trailing' | 'below' | 'mono'> {
  /** From 0 to 4. Leave it out for no meter. */
  strength?: number;
  /** Adds a Generate button. What it returns is shown, since it has to be written down or passed on. */
  onGenerate?: () => Promise<string>;
}

export function PasswordField({ strength, onGenerate, ...field }: PasswordFieldProps) {
  const [shown, setShown] = useState(false);
  const generate = useAction(async (make: () => Promise<string>) => {
    field.onChange(await make());
    setShown(true);
  });
  return (
    <TextField
      {...field}
      data-secret
      type={shown ? 'text' : 'password'}
      mono={shown && field.value !== ''}
      error={field.error ?? generate.error?.message}
      below={strength !== undefined && <StrengthMeter strength={field.value === '' ? undefined : strength} />}
      trailing={
        <>
          {onGenerate && (
            <Button variant="ghost" size="small" busy={generate.busy} onClick={() => generate.run(onGenerate)}>
              Generate
            </Button>
          )}
          <IconButton
            size="small"
            icon={shown ? EyeOff : Eye}
            label={`${shown ? 'Hide' : 'Show'} ${field.label.toLowerCase()}`}
            onClick={() => setShown(!shown)}
          />
        </>
      }
    />
  );
}

const levels = [
  { name: 'Very weak', tone: 'danger' },
  { name: 'Weak', tone: 'danger' },
  { name: 'Fair', tone: 'warning' },
  { name: 'Good', tone: 'success' },
  { name: 'Strong', tone: 'success' },
];

function StrengthMeter({ strength = -1 }: { strength?: number }) {
  const level = levels[strength];
  return (
    <div className={`strength tone-${level?.tone ?? 'neutral'}`}>
      {levels.map(({ name }, index) => (
        <i key={name} className={index <= strength ? 'strength-reached' : undefined} />
      ))}
      <span aria-live="polite">{level?.name ?? 'Strength'}</span>
    </div>
  );
}
