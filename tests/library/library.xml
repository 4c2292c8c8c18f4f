<RTL_SPEC>
  <FUNCTION name="reverse" module="reverse_bits">
    <ATTRIBUTES>
      <IS_STALL_FREE value="yes"/>
      <IS_FIXED_LATENCY value="yes"/>
      <EXPECTED_LATENCY value="0"/>
    </ATTRIBUTES>
    <INTERFACE>
      <INPUT port="word" width="32"/>
      <OUTPUT port="reversed" width="32"/>
    </INTERFACE>
    <C_MODEL><FILE name="models.cl"/></C_MODEL>
    <REQUIREMENTS><FILE name="functions.v"/></REQUIREMENTS>
  </FUNCTION>
  <FUNCTION name="scale" module="scale_pair">
    <ATTRIBUTES>
      <IS_STALL_FREE value="yes"/>
      <IS_FIXED_LATENCY value="yes"/>
      <EXPECTED_LATENCY value="2"/>
      <HAS_SIDE_EFFECTS value="no"/>
    </ATTRIBUTES>
    <INTERFACE>
      <AVALON port="clock" type="clock"/>
      <AVALON port="resetn" type="resetn"/>
      <AVALON port="ivalid" type="ivalid"/>
      <AVALON port="ovalid" type="ovalid"/>
      <INPUT port="pair" width="64"/>
      <INPUT port="factors" width="16"/>
      <OUTPUT port="scaled" width="64"/>
    </INTERFACE>
    <C_MODEL><FILE name="models.cl"/></C_MODEL>
    <REQUIREMENTS><FILE name="functions.v"/></REQUIREMENTS>
  </FUNCTION>
</RTL_SPEC>
