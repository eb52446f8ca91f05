import { useState } from 'react';
import { NewPasswordField, useNewPassword } from './NewPassword';
import { PasswordField } from './PasswordField';

/** A new password that nothing recovers, and so is typed twice. */
export function useRepeatedPassword() {
  const first = useNewPassword();
  const [again, setAgain] = useState('');
  return { first, again, setAgain, value: first.value, ready: first.allowed && again === first.value };
}

interface RepeatedPasswordProps {
  label: string;
  againLabel?: string;
  password: ReturnType<typeof useRepeatedPassword>;
}

export function RepeatedPasswordFields({ label, againLabel = 'Type it again', password }: RepeatedPasswordProps) {
  return (
    <div className="password-pair">
      <NewPasswordField label={label} password={password.first} />
      <PasswordField
        label={againLabel}
        value={password.again}
        onChange={password.setAgain}
        error={!password.value.startsWith(password.again) && 'The two differ.'}
      />
    </div>
  );
}
