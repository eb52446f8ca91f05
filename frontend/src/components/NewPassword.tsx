import { GeneratePassword, RatePassword } from '@wails/go/app/PasswordsService';
import type { strength } from '@wails/go/models';
import { useEffect, useState } from 'react';
import { Notice } from './Notice';
import { PasswordField } from './PasswordField';

/** The state of a NewPasswordField. The rating lags a keystroke behind, so the backend checks again. */
export function useNewPassword() {
  const [value, setValue] = useState('');
  const [rating, setRating] = useState<strength.Rating>();
  useEffect(() => {
    let wanted = true;
    RatePassword(value).then(
      (answer) => wanted && setRating(answer),
      () => undefined,
    );
    return () => {
      wanted = false;
    };
  }, [value]);
  const allowed = value !== '' && rating?.allowed === true;
  return { value, setValue, score: rating?.score ?? 0, allowed, studioWarning: rating?.studio_warning ?? '' };
}

export type NewPassword = ReturnType<typeof useNewPassword>;

/** Goes with a password that may also be typed into ADF Studio. */
export function StudioWarning({ password: { studioWarning } }: { password: NewPassword }) {
  if (studioWarning === '') return null;
  return (
    <Notice tone="warning" title="This password may fail later">
      {studioWarning}
    </Notice>
  );
}

export function NewPasswordField({ label, password }: { label: string; password: NewPassword }) {
  return (
    <PasswordField
      label={label}
      value={password.value}
      onChange={password.setValue}
      strength={password.score}
      onGenerate={GeneratePassword}
      hint="At least 8 characters. Whoever has the file can guess at it for as long as they like."
    />
  );
}
