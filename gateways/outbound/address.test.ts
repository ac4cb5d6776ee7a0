import { expect, test } from 'vitest';
import { classifyAddress, isAllowance, reachOf } from './address.ts';
import { checkUrl } from './url.ts';

const KINDS = {
  public: '8.8.8.8 172.15.255.255 172.32.0.0 100.128.0.0 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808',
  private: '10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 fd00::1 fec0::1 ::ffff:a00:1 64:ff9b::a00:1',
  loopback: '127.0.0.1 127.255.0.9 ::1 0:0:0:0:0:0:0:1 ::ffff:127.0.0.1 ::FFFF:7f00:1',
  'link-local': '169.254.0.7 fe80::1 fe80::1%br-0.1 ::ffff:169.254.0.7',
  reserved:
    '0.0.0.0 0.1.2.3 :: ::7f00:1 224.0.0.1 255.255.255.255 198.18.0.1 192.0.2.1 ff02::1 2002:7f00:1:: 2001::1 2001:db8::1 64:ff9b:1::a00:1 4000::1 localhost 127.1',
};

test.each(Object.entries(KINDS))('%s addresses are known in every spelling', (kind, addresses) => {
  expect(addresses.split(' ').filter((address) => classifyAddress(address) !== kind)).toEqual([]);
});

test('an allowance opens its kind, range or address, and no more', () => {
  const addresses = ['8.8.8.8', '::1', '10.1.2.3', '::ffff:10.1.2.3', '10.2.0.1', 'fd00::1', 'fd00::2', 'fe80::1'];
  expect(addresses.filter(reachOf([]))).toEqual(['8.8.8.8']);
  expect(addresses.filter(reachOf(['loopback', '10.1.0.0/16', 'fd00::1']))).toEqual([
    ...addresses.slice(0, 4),
    'fd00::1',
  ]);
  expect(['public', 'db.internal', '10/8', '10.0.0.0/33', '10.0.0.0/', '7'].filter(isAllowance)).toEqual([]);
});

test('a URL is https, or http on loopback, with no user', () => {
  const good = ['https://a.example/x?y', ' HTTP://LocalHost:1 ', 'http://127.1', 'http://2130706433', 'http://[::1]:1'];
  const bad = [
    ...['', 'a.example', 'file:///x', 'ws://localhost', 'http://a.example', 'http://10.0.0.1', 'http://0.0.0.0'],
    ...['http://localhost.a.example', 'http://127.0.0.1.a.example', 'http://localhost@a.example'],
    ...['https://ada:hunter2@a.example', `https://a.example/${'x'.repeat(9000)}`],
  ];
  expect([...good, ...bad].filter((url) => checkUrl(url).ok)).toEqual(good);
  expect(JSON.stringify(bad.map((url) => checkUrl(url)))).not.toContain('hunter2');
});
