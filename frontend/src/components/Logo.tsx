import icon from '../../../build/appicon.svg';

export function Logo({ size = 24 }: { size?: number }) {
  return <img src={icon} width={size} height={size} alt="" draggable={false} />;
}
