import { asSentence, type AppError } from '../../common/errors';
import { Notice, PasswordField, Untrusted } from '../../components';

/** By the code of the failure that asks for one. */
export const passwordKinds: Record<string, { field: 'lock_passwords' | 'passphrases'; label: string } | undefined> = {
  lock_password_needed: { field: 'lock_passwords', label: 'Lock password' },
  passphrase_needed: { field: 'passphrases', label: 'Passphrase' },
};

interface PasswordStepProps {
  error: AppError;
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function PasswordStep({ error, ...field }: PasswordStepProps) {
  return (
    <>
      <Notice title={<Untrusted text={asSentence(error.message)} />} />
      <PasswordField autoFocus {...field} />
    </>
  );
}
