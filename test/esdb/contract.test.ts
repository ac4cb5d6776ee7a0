import { eventStoreContract } from '../contracts/event-store.ts';
import { newEsdbUrl } from './store-url.ts';

eventStoreContract(newEsdbUrl);
