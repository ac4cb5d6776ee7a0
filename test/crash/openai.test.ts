import { testKills } from './kills.ts';

testKills('openai');
