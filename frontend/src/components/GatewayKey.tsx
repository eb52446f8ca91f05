import { TravelsInClear } from '@wails/go/app/InboxService';
import { useCallback, useState } from 'react';
import { useAsync } from '../common/useAsync';
import { Checkbox } from './Choices';
import { PasswordField } from './PasswordField';

/** The key to a daemon's private gateway. It is not ready to go unencrypted until that is agreed for this address. */
export function useGatewayKey(address: string) {
  const [key, setKey] = useState('');
  const [agreedFor, setAgreedFor] = useState<string>();
  const given = key !== '';
  const { data: exposed } = useAsync(useCallback(async () => given && TravelsInClear(address), [given, address]));
  const agreed = agreedFor === address;
  const field = (
    <>
      <PasswordField
        label="Gateway key"
        placeholder="Only if its owner gave you one"
        hint="It goes only to this address, and is not saved."
        value={key}
        onChange={setKey}
      />
      {exposed && (
        <Checkbox
          label="Send the key unencrypted"
          description="The address is not https, so anyone on the way could read it."
          checked={agreed}
          onChange={(on) => setAgreedFor(on ? address : undefined)}
        />
      )}
    </>
  );
  return { key, field, ready: !given || exposed === false || agreed };
}
